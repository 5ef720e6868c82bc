// Writes the heap of a made-up service, with about ten nodes for each of its users.
// usage: node node-heap.cjs USERS FILE
const [users, file] = process.argv.slice(2);

class Request {
  constructor(user, number) {
    this.url = `/users/${user.id}/items/${number}`;
    this.user = user;
    this.previous = user.last;
  }
}

class Session {
  constructor(id) {
    this.id = id;
    this.last = null;
    this.close = () => globalThis.sessions.delete(this.id);
  }
}

globalThis.sessions = new Map();
globalThis.notes = new WeakMap();
for (let id = 0; id < Number(users); id++) {
  const session = new Session(id);
  for (const number of [1, 2]) session.last = new Request(session, number);
  session.friend = sessions.get(id * 7919 % (sessions.size >> 1 || 1));
  sessions.set(id, session);
  if (id % 100 === 0) notes.set(session, [id]);
}
require('node:v8').writeHeapSnapshot(file);
