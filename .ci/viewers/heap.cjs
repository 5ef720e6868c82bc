// Loads a .heapsnapshot with Chrome DevTools' own engine and prints what it computed, as JSON.
// Exit status: 0 loaded (see "warnings"), 1 rejected (see "error"), 2 bad usage.
// Needs node >= 20.19 and `npm install` in this directory.
// Only the package's snapshot worker runs: no server, no telemetry.
const USAGE = `usage: node heap.cjs FILE [--nodes] [--base OLDER_FILE]
  --nodes  list every node: id, type, name, selfSize, retainedSize, distance, dominator (an id)
  --base   add the Comparison view against an older snapshot`;
const [fs, os, url, util, threads] = ['fs', 'os', 'url', 'util', 'worker_threads'].map(name => require(`node:${name}`));
const ENGINE = url.pathToFileURL(`${__dirname}/node_modules/chrome-devtools-mcp/out/Default/gen/src/third_party/devtools-heap-snapshot-worker.js`).href;
const quit = message => { console.error(message); process.exit(2); };

function reject(error) {
  console.log(JSON.stringify({error: String(error)}));
  process.exit(1);
}

// Starts one DevTools worker and returns a function that sends it a command and awaits the reply.
function startWorker(warnings) {
  const worker = new threads.Worker(`
    const {parentPort} = process.getBuiltinModule('worker_threads');
    Promise.withResolvers ??= () => {
      const r = {};
      r.promise = new Promise((resolve, reject) => Object.assign(r, {resolve, reject}));
      return r;
    };
    console.warn = console.error = (...words) => parentPort.postMessage({warning: words.join(' ')});
    import(${JSON.stringify(ENGINE)});`,
  {eval: true, resourceLimits: {maxOldGenerationSizeMb: os.totalmem() / 2 ** 21}});
  const waiting = new Map();
  const reply = id => new Promise(resolve => waiting.set(id, resolve));
  const ready = reply('workerReady');
  let lastId = 0;
  worker.on('error', reject).on('message', m => {
    if (m.error) reject(m.error);
    else if (m.warning || m.eventName === 'BrokenSnapshot') warnings.push(m.warning ?? m.data);
    else waiting.get(m.callId ?? m)?.(m.result), waiting.delete(m.callId);
  });
  return async (command, ports = []) => {
    await ready;
    worker.postMessage({...command, callId: ++lastId}, ports);
    return reply(lastId);
  };
}

// Loads a file as the Memory panel does: one worker parses, a second builds the dominator tree.
const LOADER = 1, SNAPSHOT = 2, NODE_LIST = 3;
async function load(file) {
  const warnings = [], send = startWorker(warnings), second = startWorker(warnings);
  const call = (objectId, methodName, ...methodArguments) =>
    send({disposition: 'method', objectId, methodName, methodArguments});
  const create = (objectId, methodName, newObjectId, methodArguments, ports) =>
    send({disposition: 'factory', objectId, methodName, newObjectId, methodArguments}, ports);
  const get = methodName => send({disposition: 'getter', objectId: SNAPSHOT, methodName});
  await send({disposition: 'createLoader', objectId: LOADER});
  for await (const text of fs.createReadStream(file, {encoding: 'utf8', highWaterMark: 1e7})) {
    await call(LOADER, 'write', text);
  }
  await call(LOADER, 'close');
  const {port1, port2} = new MessageChannel();
  await second({disposition: 'setupForSecondaryInit', objectId: 1}, [port2]);
  await create(LOADER, 'buildSnapshot', SNAPSHOT, [], [port1]);
  return {warnings, call, create, get, ask: (...args) => call(SNAPSHOT, ...args)};
}

const print = text => new Promise(resolve => process.stdout.write(text, resolve));
const lines = items => items.map(item => '\n  ' + JSON.stringify(item)).join(',');

async function printNodes(heap, nodeCount) {
  const width = await heap.get('nodeFieldCount'), idOffset = await heap.get('nodeIdOffset');
  const fields = await heap.get('nodes'), dominators = await heap.get('dominatorsTree');
  await print(',\n"nodes": [');
  for (let first = 0; first < nodeCount; first += 10000) {
    const indexes = Array.from({length: Math.min(10000, nodeCount - first)}, (_, i) => (first + i) * width);
    await heap.create(SNAPSHOT, 'createDeletedNodesProvider', NODE_LIST, [indexes]); // lists any given nodes
    const {items} = await heap.call(NODE_LIST, 'serializeItemsRange', 0, indexes.length);
    await print((first ? ',' : '') + lines(items.map(({id, type, name, selfSize, retainedSize, distance}, i) =>
      ({id, type, name, selfSize, retainedSize, distance, dominator: fields[dominators[first + i] * width + idOffset]}))));
  }
  await print(']');
}

async function main() {
  let args;
  try {
    args = util.parseArgs({allowPositionals: true, options: {nodes: {type: 'boolean'}, base: {type: 'string'}}});
  } catch { quit(USAGE); }
  const {values: {nodes, base}, positionals: [file, extra]} = args;
  if (!file || extra) quit(USAGE);
  for (const f of [file, base]) if (f && !fs.existsSync(f)) quit(`no such file: ${f}`);

  const heap = await load(file);
  const {nodeCount, totalSize, maxJSObjectId} = await heap.ask('updateStaticData');
  const classes = Object.values(await heap.ask('aggregatesWithFilter', {}))
    .map(c => ({name: c.name, count: c.count, selfSize: c.self, retainedSize: c.maxRet, distance: c.distance}))
    .sort((a, b) => b.retainedSize - a.retainedSize);
  let diff;
  if (base) {
    const old = await load(base);
    heap.warnings.push(...old.warnings.map(w => `base: ${w}`));
    const before = await old.ask('aggregatesForDiff', await heap.ask('interfaceDefinitions'));
    diff = Object.values(await heap.ask('calculateSnapshotDiff', 0, before))
      .map(({name, addedCount, removedCount, addedSize, removedSize}) =>
        ({name, addedCount, removedCount, addedSize, removedSize}));
  }
  const head = {nodeCount, totalSize, maxJSObjectId, statistics: await heap.ask('getStatistics'), warnings: heap.warnings};
  await print(`${JSON.stringify(head).slice(0, -1)},\n"classes": [${lines(classes)}]`);
  if (diff) await print(`,\n"diff": [${lines(diff)}]`);
  if (nodes) await printNodes(heap, nodeCount);
  await print('}\n');
  process.exit(0);
}
process.stdout.on('error', () => process.exit(0)); // the reader closed the pipe
main().catch(error => quit(String(error)));
