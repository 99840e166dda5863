// Prints, as JSON, what OpenTelemetry's own decoder makes of a request: node read_otlp.mjs FILE.
// Runs in the folder that has the npm packages.
import fs from "node:fs";
import { createRequire } from "node:module";

const root = createRequire(`${process.cwd()}/`)(
  "./node_modules/@opentelemetry/otlp-transformer/build/src/generated/root.js");
const Request = root.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
const request = Request.decode(fs.readFileSync(process.argv[2]));
const plain = Request.toObject(request, { longs: String, bytes: String, arrays: true });
console.log(JSON.stringify(plain));
