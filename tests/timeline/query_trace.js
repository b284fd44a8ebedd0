// Loads a trace into Perfetto's trace processor, as built for the browser, and prints each query's rows as JSON.
// Usage: node query_trace.js UI_FOLDER TRACE SQL...
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

function varint(value) {
    const bytes = [];
    for (; value > 127; value = Math.floor(value / 128)) bytes.push(128 + (value % 128));
    return Buffer.from([...bytes, value]);
}

const numberField = (field, value) => Buffer.concat([varint(field * 8), varint(value)]);
const bytesField = (field, bytes) => Buffer.concat([varint(field * 8 + 2), varint(bytes.length), bytes]);

class Cursor {
    constructor(bytes) {
        this.bytes = bytes;
        this.at = 0;
    }

    take(count) {
        this.at += count;
        return this.bytes.subarray(this.at - count, this.at);
    }

    varint() {
        let value = 0n;
        for (let shift = 0n, more = true; more; shift += 7n) {
            const byte = this.bytes[this.at++];
            value |= BigInt(byte % 128) << shift;
            more = byte > 127;
        }
        return value;
    }
}

// The contents of each length-delimited field with that number.
function fields(message, wanted) {
    const found = [];
    for (const cursor = new Cursor(message); cursor.at < message.length; ) {
        const tag = Number(cursor.varint());
        const wire = tag % 8;
        const value = wire === 0 ? cursor.varint() : cursor.take(wire === 2 ? Number(cursor.varint()) : wire === 1 ? 8 : 4);
        if (wire === 2 && (tag - wire) / 8 === wanted) found.push(value);
    }
    return found;
}

// Numbers from trace_processor.proto.
const Method = { append: 1, finalize: 2, query: 3 };
const Rpc = { method: 2, appendData: 101, queryArguments: 103, appendResult: 201, queryResult: 203 };
const Result = { columnNames: 1, error: 2, batch: 3 };
const Batch = { types: 1, integers: 2, reals: 3, strings: 5 };

function cellsOf(batch) {
    const packed = (field) => new Cursor(Buffer.concat(fields(batch, field)));
    const integers = packed(Batch.integers);
    const reals = packed(Batch.reals);
    const strings = packed(Batch.strings).bytes.toString().split("\0").values();
    // Integers are written out whole, since a JavaScript number would round them.
    const readers = {
        2: () => BigInt.asIntN(64, integers.varint()).toString(),
        3: () => JSON.stringify(reals.take(8).readDoubleLE()),
        4: () => JSON.stringify(strings.next().value),
    };
    return Array.from(packed(Batch.types).bytes, (type) => (type in readers ? readers[type]() : "null"));
}

// The bundle is a web worker's script, and keeps its bridge to itself.
async function startProcessor(folder) {
    const wasm = fs.readFileSync(path.join(folder, "trace_processor.wasm"));
    globalThis.self = globalThis;
    globalThis.location = { href: "file:///" };
    globalThis.importScripts = () => {};
    globalThis.XMLHttpRequest = class {
        response = wasm;
        open() {}
        send() {}
    };
    const bundle = fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8");
    vm.runInThisContext(bundle.replace(/const (wasmBridge) =/, "const $1 = globalThis.$1 ="));
    await globalThis.wasmBridge.whenInitialized;

    const replies = [];
    const port = { postMessage: (reply) => replies.push(Buffer.from(reply)) };
    globalThis.wasmBridge.initialize(port);
    return (method, argument = Buffer.alloc(0)) => {
        port.onmessage({ data: bytesField(1, Buffer.concat([numberField(Rpc.method, method), argument])) });
        return fields(Buffer.concat(replies.splice(0)), 1);
    };
}

function failOn(errors) {
    if (errors.some((error) => error.length > 0)) throw new Error(errors.join("\n"));
}

async function main(folder, trace, ...queries) {
    const call = await startProcessor(folder);
    const loaded = call(Method.append, bytesField(Rpc.appendData, fs.readFileSync(trace)));
    failOn(loaded.flatMap((reply) => fields(reply, Rpc.appendResult)).flatMap((result) => fields(result, 2)));
    call(Method.finalize);
    for (const query of queries) {
        const replies = call(Method.query, bytesField(Rpc.queryArguments, bytesField(1, Buffer.from(query))));
        const results = replies.flatMap((reply) => fields(reply, Rpc.queryResult));
        failOn(results.flatMap((result) => fields(result, Result.error)));
        const width = fields(results[0], Result.columnNames).length;
        const cells = results.flatMap((result) => fields(result, Result.batch)).flatMap(cellsOf);
        const rows = [];
        while (cells.length > 0) rows.push(`[${cells.splice(0, width)}]`);
        process.stdout.write(`[${rows}]\n`);
    }
}

main(...process.argv.slice(2));
