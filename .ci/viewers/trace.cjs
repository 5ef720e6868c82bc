// Loads trace-event JSON with Chrome DevTools' own trace engine and prints what it built, as JSON.
// Times are microseconds. "dropped" lists slices the engine did not place (they cross another slice's end).
// This is not Perfetto: the engine ignores counters, async, flow and "i" events; "notChecked" counts them by
// phase. It also pairs B/E events on one stack for all threads, so prefer X events.
// Exit status: 0 loaded (see "warnings" and "dropped"), 1 rejected (see "error"), 2 bad usage.
// Needs node >= 20.19 and `npm install` in this directory.
// Only the package's trace engine runs: no server, no telemetry.
const USAGE = `usage: node trace.cjs FILE [--slices]
  --slices  list every slice: name, ts, dur, depth, args`;
const [fs, url, util] = ['fs', 'url', 'util'].map(name => require(`node:${name}`));
const ENGINE = url.pathToFileURL(`${__dirname}/node_modules/chrome-devtools-mcp/out/Default/gen/src/third_party/browser.js`).href;
const quit = message => { console.error(message); process.exit(2); };

function reject(error) {
  console.log(JSON.stringify({error: String(error)}));
  process.exit(1);
}

async function main() {
  let args;
  try { args = util.parseArgs({allowPositionals: true, options: {slices: {type: 'boolean'}}}); } catch { quit(USAGE); }
  const {values: {slices}, positionals: [file, extra]} = args;
  if (!file || extra) quit(USAGE);
  if (!fs.existsSync(file)) quit(`no such file: ${file}`);

  const {DevTools: {TraceEngine}} = await import(ENGINE);
  const json = JSON.parse(fs.readFileSync(file, 'utf8')), events = json.traceEvents ?? json;
  if (!Array.isArray(events)) reject('expected an array, or an object with a "traceEvents" array');
  const warnings = [];
  console.warn = console.error = (...words) => warnings.push(words.join(' '));
  const model = TraceEngine.TraceModel.Model.createWithAllHandlers();
  await model.parse(events);
  const {Meta, Renderer} = model.parsedTrace().data;

  const threads = [], dropped = [], notChecked = {};
  for (const [pid, {threads: threadsOfProcess}] of Renderer.processes) {
    for (const [tid, thread] of threadsOfProcess) {
      const totals = Object.create(null), placed = [];
      for (const event of thread.entries) {
        const {name, ts, dur = 0, args} = event, node = Renderer.entryToNode.get(event);
        if (!node) { dropped.push({pid, tid, name, ts, dur}); continue; }
        const total = totals[name] ??= {count: 0, dur: 0, selfTime: 0};
        total.count++, total.dur += dur, total.selfTime += node.selfTime;
        if (slices) placed.push({name, ts, dur, depth: node.depth, args});
      }
      threads.push({pid, tid, process: Meta.processNames.get(pid)?.args.name, thread: thread.name, totals,
        slices: slices && placed});
    }
  }
  for (const {ph} of events) if (!/^[XBEIM]$/.test(ph)) notChecked[ph] = (notChecked[ph] ?? 0) + 1;
  const {min: start, max: end} = Meta.traceBounds;
  console.log(JSON.stringify({eventCount: events.length, start, end, warnings, dropped, notChecked, threads}, null, 1));
}
process.stdout.on('error', () => process.exit(0)); // the reader closed the pipe
main().catch(reject);
