// Goes at the end of a report. It uses the page as a reader would, and leaves what it saw as JSON.
{
  const all = query => [...document.querySelectorAll(query)];
  const texts = query => all(query).map(node => node.textContent);
  const overflows = () => document.documentElement.scrollWidth > innerWidth;
  const seen = {
    errors: window.errors,
    injected: all('img, b').length,
    requests: performance.getEntriesByType('resource').length,
    background: getComputedStyle(document.body).backgroundColor,
    unfinished: /NaN|undefined|null|Infinity|\[object/.exec(document.querySelector('header').outerHTML + document.querySelector('main').outerHTML),
    suspects: texts('#leaks h3'),
    path: texts('#leaks .path code'),
    pauses: all('#time rect:not(.work)').length,
    work: texts('#time .work title'),
    flame: texts('.flame button'),
  };
  all('.flame button').at(-1)?.click();
  seen.zoomed = texts('.flame button');
  const search = document.getElementById('search');
  search.value = 'BYTES';
  search.dispatchEvent(new Event('input'));
  seen.found = texts('#holders .name');
  seen.overflows = overflows();
  document.documentElement.textContent = JSON.stringify(seen);
}
