// Prints, as JSON, the rows that Perfetto's trace processor gives for each query:
//     node query_perfetto.cjs PROCESSOR_FOLDER TRACE QUERY...
// Runs in the folder that has the npm packages.
const fs = require("node:fs");
const vm = require("node:vm");
const protobuf = require(`${process.cwd()}/node_modules/protobufjs`);
const [folder, trace, ...queries] = process.argv.slice(2);

// As much of the processor's protocol as is needed.
const Stream = protobuf.parse(`syntax = "proto2";
  message Stream { repeated Rpc messages = 1; }
  message Rpc {
    optional int64 number = 1; optional int32 method = 2; optional string fatal = 5;
    optional bytes data = 101; optional Query query = 103;
    optional Appended appended = 201; optional Answer answer = 203;
  }
  message Query { optional string sql = 1; }
  message Appended { optional string error = 2; }
  message Answer { repeated string columns = 1; optional string error = 2; repeated Batch batches = 3; }
  message Batch {
    repeated int32 kinds = 1 [packed = true]; repeated int64 numbers = 2 [packed = true];
    optional string texts = 5;
  }`).root.lookupType("Stream");
const [APPEND, FINISH, QUERY] = [1, 2, 3];
const [NUMBER, TEXT] = [2, 4];

// The processor is a web worker, so it gets what it expects of a browser.
const worker = {
  console: { ...console, log: console.error }, performance, TextDecoder, setTimeout, clearTimeout,
  crypto: require("node:crypto").webcrypto, Uint8Array, location: { href: "" },
  importScripts() {},
  XMLHttpRequest: class {
    open(_, name) { this.response = fs.readFileSync(`${folder}/${name}`); }
    send() {}
  },
};
const replies = [];
const port = { postMessage: (bytes) => replies.push(bytes) };
let number = 0;

function call(request) {
  const data = Stream.encode({ messages: [{ number: number++, ...request }] }).finish();

  port.onmessage({ data });
  const { messages } = Stream.decode(Buffer.concat(replies.splice(0)));
  for (const { fatal, appended, answer } of messages)
    if (fatal || appended?.error || answer?.error)
      throw new Error(fatal || appended?.error || answer.error);
  return messages;
}

function rows(sql) {
  const answers = call({ method: QUERY, query: { sql } }).map(({ answer }) => answer);
  const { columns } = answers[0];
  const cells = answers.flatMap(({ batches }) => batches).flatMap(({ kinds, numbers, texts }) => {
    const [nextNumber, nextText] = [numbers.values(), texts.split("\0").values()];
    return kinds.map((kind) => kind == NUMBER ? Number(nextNumber.next().value)
                             : kind == TEXT ? nextText.next().value : null);
  });
  return Array.from({ length: cells.length / columns.length }, (_, row) => Object.fromEntries(
    columns.map((column, index) => [column, cells[row * columns.length + index]])));
}

// Compiling all of it well would take longer than any query.
require("node:v8").setFlagsFromString("--wasm-lazy-compilation");
require("node:v8").setFlagsFromString("--liftoff-only");
worker.self = worker;
vm.runInNewContext(fs.readFileSync(`${folder}/engine_bundle.js`, "utf8"), worker);
worker.onmessage({ data: port });
setTimeout(() => { // by when the worker's own promises have run
  const bytes = fs.readFileSync(trace), piece = 1 << 24;
  for (let at = 0; at < bytes.length; at += piece)
    call({ method: APPEND, data: bytes.subarray(at, at + piece) });
  call({ method: FINISH });
  console.log(JSON.stringify(queries.map(rows)));
});
