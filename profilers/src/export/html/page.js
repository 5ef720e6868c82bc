'use strict';
const data = JSON.parse(document.getElementById('data').textContent);
const {summary, chart} = data;
const byId = id => document.getElementById(id);

// Children are appended as nodes or as text, so the program's names never become markup.
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
const tip = text => svg('title', {}, text);
const code = text => html('code', {}, text);
const dim = (...children) => html('p', {class: 'dim'}, ...children);

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step - 0.5 && unit < units.length - 1; unit++) value /= step;
  return `${unit && value < 99.95 ? value.toPrecision(3) : Math.round(value)} ${units[unit]}`;
}
const bytes = value => scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB']);
const time = value => scaled(value, 1000, ['ns', 'µs', 'ms', 's']);
const count = value => value.toLocaleString('en');
const percent = fraction => `${(fraction * 100).toFixed(1)}%`;
const path = ({steps}) => html('p', {class: 'path'}, steps.flatMap((step, at) => [at && ' → ', code(step)]));

const table = (columns, rows) => html('table', {},
  html('tr', {}, columns.map(name => html('th', {}, name))),
  rows.map(([name, ...cells]) => html('tr', {},
    html('td', {class: 'name', title: name}, name), cells.map(cell => html('td', {}, cell)))));

function showHeader() {
  const {pauses} = summary;
  document.title = `${data.title}: heap report`;
  byId('title').append(data.title);
  build(byId('note'), {}, [`Incomplete: ${data.note}`]).hidden = !data.note;
  const figures = [
    summary.snapshots && ['Live', bytes(summary.bytes)],
    summary.snapshots && ['Objects', count(summary.objects)],
    pauses.run_ns && ['Allocated', bytes(pauses.allocated)],
    pauses.run_ns && ['Collections', count(pauses.collections)],
    pauses.run_ns && ['Longest pause', time(pauses.max_ns)],
    pauses.run_ns && ['Mutator', percent(pauses.mutator_share)],
  ];
  build(byId('figures'), {}, figures.filter(Boolean).map(([name, value]) =>
    html('div', {}, html('dt', {}, name), html('dd', {}, value))));
}

function suspect(leak) {
  const most = Math.max(1, ...leak.bytes), width = 150 / leak.bytes.length;
  const bars = leak.bytes.map((size, at) => {
    const height = Math.max(1, 60 * size / most);
    return svg('rect', {x: at * width, y: 60 - height, width: width * 0.8, height, rx: 1.5},
      tip(`${count(leak.counts[at])} objects, ${bytes(size)}`));
  });
  const {site} = leak;
  return html('article', {class: 'suspect'},
    html('div', {},
      html('h3', {}, `${leak.class} grew by ${bytes(leak.growth)}`),
      path(leak.example ?? leak.path),
      dim(`From ${count(leak.counts[0])} to ${count(leak.counts.at(-1))} objects, held by `, code(leak.container),
        site && [', allocated at ', code(site.line ? `${site.function} (${site.file}:${site.line})` : site.function)])),
    svg('svg', {viewBox: '0 0 150 60', role: 'img', 'aria-label': 'Bytes in each snapshot'}, bars));
}

function showLeaks() {
  const more = data.leak_count - summary.leaks.length, held = summary.biggest?.paths[0];
  const verdict = summary.snapshots > 1 ? `Nothing keeps growing across ${summary.snapshots} snapshots.`
    : 'Growth shows only across two or more snapshots.';
  build(byId('leaks'), {}, summary.leaks.length
    ? [summary.leaks.map(suspect), more && dim(`And ${count(more)} smaller: see gcprof leaks.`)]
    : [html('h3', {}, verdict), held && [dim('The biggest class is held like this:'), path(held.example.path)]]);
}

function showTime() {
  const end = summary.pauses.run_ns;
  if (!end) return byId('time').append(dim('No times were recorded.'));
  const [left, right, heapBase, pauseBase] = [chart.background.length ? 110 : 64, 1150, 140, 215];
  const x = ns => left + (right - left) * ns / end;
  const peak = Math.max(1, ...chart.heap.flatMap(([, before, after]) => [before, after]));
  const longest = Math.max(1, summary.pauses.max_ns);
  const heapY = size => heapBase - 130 * size / peak;
  const rule = (y, label) => [
    svg('line', {class: 'grid', x1: left, x2: right, y1: y, y2: y}),
    svg('text', {x: left - 8, y: y + 4, 'text-anchor': 'end'}, label)];
  const saw = chart.heap.map(([at, before, after]) => `${x(at)},${heapY(before)} ${x(at)},${heapY(after)}`);
  const lanes = [...new Set(chart.background.map(([, , name]) => name))];
  const laneY = name => pauseBase + 8 + 14 * lanes.indexOf(name), axis = pauseBase + 18 + 14 * lanes.length;
  const bar = (at, length, y, height, style, text) =>
    svg('rect', {class: style, x: x(at), y, width: Math.max(2, x(length) - left), height}, tip(text));
  byId('time').append(svg('svg', {viewBox: `0 0 1160 ${axis + 4}`, role: 'img', 'aria-label': 'Heap size and pauses over time'},
    [0, 0.5, 1].flatMap(part => rule(heapY(peak * part), bytes(peak * part))),
    rule(pauseBase - 50, time(longest)), rule(pauseBase, 'pauses'),
    [0, 1, 2, 3, 4].map(n =>
      svg('text', {x: x(end * n / 4), y: axis, 'text-anchor': n === 4 ? 'end' : 'middle'}, n ? time(end * n / 4) : '0')),
    svg('polygon', {class: 'area', points: `${left},${heapBase} ${saw.join(' ')} ${x(chart.heap.at(-1)?.[0] ?? 0)},${heapBase}`}),
    svg('polyline', {class: 'live', points: chart.heap.map(([at, , after]) => `${x(at)},${heapY(after)}`).join(' ')}),
    chart.heap.filter(point => point[3]).map(([at, , after]) =>
      svg('circle', {class: 'snapshot', cx: x(at), cy: heapY(after), r: 3.5}, tip(`Snapshot: ${bytes(after)}`))),
    chart.pauses.map(([at, length, kind, reason]) => {
      const height = Math.max(1, 50 * length / longest);
      return bar(at, length, pauseBase - height, height, kind, `${kind} (${reason}): ${time(length)}`);
    }),
    chart.background.map(([at, length, name]) => bar(at, length, laneY(name), 10, 'work', `${name}: ${time(length)}`)),
    lanes.map(name => svg('text', {x: left - 8, y: laneY(name) + 9, 'text-anchor': 'end'}, name))));
  const key = (style, mark, text) => [html('span', {class: style}, `\u2003${mark} `), text];
  byId('time').firstChild.append(html('small', {}, key('heap', '━', 'after collecting'), key('heap', '○', 'snapshot'),
    summary.pauses.kinds.flatMap(({name}) => key(name, '■', `${name} pause`))));
}

// Rows come largest first, so children do too.
function toTree(rows) {
  const nodes = rows.map(([name, , total, own, objects]) => ({name, total, own, objects, children: []}));
  nodes.forEach((node, at) => at && (node.parent = nodes[rows[at][1]]).children.push(node));
  return nodes;
}

function showHolders() {
  if (!data.holders) return byId('holders').append(dim('No snapshot was taken.'));
  const nodes = toTree(data.holders), [top] = nodes, view = html('div', {class: 'scroll'});
  const row = (tag, {name, total, objects}, matches) => html(tag, {class: matches ? 'row match' : 'row'},
    html('span', {class: 'name', title: name}, name), objects > 1 && html('small', {}, `×${count(objects)}`),
    html('span', {class: 'size'}, bytes(total)),
    html('span', {class: 'bar', style: `--share: ${percent(total / (top.total || 1))}`}));

  // While searching, `ways` has the matches and their ancestors.
  function branches(parent, matches, ways) {
    const filters = parent.children.some(child => ways?.has(child));
    const rest = parent.children.reduce((left, child) => left - child.total, parent.total - parent.own);
    const rows = parent.children.filter(child => !filters || ways.has(child)).map(node => {
      if (!node.children.length && node.total === node.own) return row('div', node, matches.has(node));
      const details = html('details', {}, row('summary', node, matches.has(node)));
      const fill = () => details.children.length > 1 || details.append(branches(node, matches, ways));
      details.open = ways ? node.children.some(child => ways.has(child)) : node.total > top.total / 5;
      if (details.open) fill();
      details.addEventListener('toggle', fill);
      return details;
    });
    return html('div', {}, rows, rest > 0 && !filters && row('div', {name: '(smaller groups)', total: rest}));
  }

  function search(text) {
    const matches = new Set(text ? nodes.slice(1).filter(node => node.name.toLowerCase().includes(text)) : []);
    const ways = new Set();
    for (let node of matches) for (; node && !ways.has(node); node = node.parent) ways.add(node);
    view.replaceChildren(text && !matches.size
      ? dim(`Nothing among the ${count(nodes.length - 1)} largest groups has that name.`)
      : branches(top, matches, text ? ways : null));
  }
  byId('search').addEventListener('input', event => search(event.target.value.trim().toLowerCase()));
  search('');
  byId('holders').append(view);
}

function showClasses() {
  if (!summary.snapshots) return byId('classes').append(dim('No snapshot was taken.'));
  const more = data.class_count - summary.classes.length;
  const rows = summary.classes.map(row => [row.name, count(row.count), bytes(row.bytes), bytes(row.retained)]);
  byId('classes').append(html('div', {class: 'scroll'}, table(['class', 'objects', 'bytes', 'retained'], rows),
    more && dim(`And ${count(more)} smaller: see gcprof top.`)));
}

function showCalls() {
  if (!data.calls?.[0][2]) return byId('calls').append(dim('No allocations were sampled.'));
  const [top] = toTree(data.calls), view = html('div', {class: 'flame'});
  function zoom(focus) {
    const boxes = [];
    for (let node = focus; node; node = node.parent) boxes.unshift({node, start: 0, width: 1});
    boxes.forEach((box, depth) => box.depth = depth);
    for (let at = boxes.length - 1; at < boxes.length; at++) {
      let {node, start, depth} = boxes[at];
      for (const child of node.children) {
        const width = child.total / focus.total;
        if (width > 0.001) boxes.push({node: child, start, width, depth: depth + 1});
        start += width;
      }
    }
    view.style.height = `${23 * (boxes.at(-1).depth + 1)}px`;
    view.replaceChildren(...boxes.map(({node, start, width, depth}) => {
      const shade = [...node.name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 41, 0);
      const box = html('button', {
        title: `${node.name}\n${bytes(node.total)}, ${percent(node.total / top.total)}`,
        style: `left: ${start * 100}%; width: ${width * 100}%; top: ${23 * depth}px; --hue: ${shade + (node.own ? 190 : 8)}`,
      }, node.name);
      box.addEventListener('click', () => zoom(node));
      return box;
    }));
  }
  zoom(top);
  byId('calls').append(html('div', {class: 'scroll'}, view));
}

function showPauses() {
  const {kinds, causes, phases, background, background_events: events, run_ns} = summary.pauses;
  byId('pauses').hidden = !run_ns;
  const spread = row => [row.name, count(row.count), ...[row.total_ns, row.p50_ns, row.p99_ns, row.max_ns].map(time)];
  const tables = Object.entries({kind: kinds, cause: causes, phase: phases, 'in the background': background});
  const counts = Object.entries(events).map(([name, times]) => [name, count(times)]);
  byId('pauses').append(html('div', {},
    tables.map(([title, rows]) => rows.length && table([title, 'count', 'total', 'median', 'p99', 'longest'], rows.map(spread))),
    counts.length && table(['background marker', 'count'], counts)));
}

for (const show of [showHeader, showLeaks, showTime, showHolders, showClasses, showCalls, showPauses]) show();
