// Input past each limit of docs/security.md is refused with its reason, by a binary that has little memory.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { truncateSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { describe, test } from "node:test";
import { mock } from "./support/mock.mjs";
import { binary, folder, start } from "./support/server.mjs";

const MB = 1 << 20;
const skip = !process.env.CI && spawnSync("prlimit", ["--version"]).error && "prlimit isn't installed";
// The threads' stacks count towards the cap.
const cap = (600 + 20 * availableParallelism()) * MB;
const capped = (args, options) => start("prlimit", [`--data=${cap}`, binary, ...args], options);

const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
const wide = `[${"0,".repeat(7 * MB)}0]`;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const demo = (keys) => JSON.stringify({ model: "demo", ...keys });

/** Runs `args` among `files`, and expects the exit code of a wrong file. */
async function refused(args, files, reason) {
  const { code, stderr } = await capped(args, { cwd: folder(files) }).exited;
  assert.match(stderr, reason);
  assert.equal(code, 2);
}

describe("a file is refused", { skip }, () => {
  test("as an agent that is too large or deep, or that would multiply", async () => {
    const aliases = times(40, (index) => `  a${index + 1}: &a${index + 1} [*a${index}, *a${index}]\n`).join("");
    const agents = [
      [demo({ instructions: "a".repeat(20 * MB) }), /over the limit of 20 MB/],
      [`instructions: ${"a".repeat(2 * MB)}`, /larger than 2 MB/],
      [`${demo({ instructions: "a".repeat(2 * MB) })}\n}`, /JSON can't be read: .* line 2/],
      [`{"variables": {"a": ${deep}}}`, /more than 64 levels/],
      [`variables:\n  ${"- ".repeat(100_000)}a`, /more than 64 levels/],
      [`{"variables": {"a": ${wide}}}`, /1,000,000 values/],
      [`variables:\n  a0: &a0 [a]\n${aliases}`, /aliases add more than 2 MB/],
      [demo({ instructions: "{{a}}".repeat(100_000), variables: { a: "a".repeat(100_000) } }), /instructions are over 20 MB/],
      [demo({ tools: times(10_001, (index) => ({ name: `t${index}`, mock: 1 })) }), /10,000 tools/],
    ];
    for (const [agent, reason] of agents) await refused(["check", "a.yaml"], { a: agent }, reason);
    const boss = (agent) => demo({ description: "A.", tools: times(300, (index) => ({ name: `t${index}`, agent })) });
    await refused(["check", "a.yaml"], { a: boss("b.yaml"), b: boss("c.yaml"), c: boss("d.yaml"), d: demo({ description: "D." }) }, /500 times/);
  });

  test("as an OpenAPI document that is too large or deep", async () => {
    const paths = Object.fromEntries(times(50_001, (index) => [`/a${index}`, { get: {} }]));
    const documents = [
      [JSON.stringify({ openapi: "3.1.0", paths }), /over 50000 operations/],
      [`{"openapi": "3.1.0", "paths": ${deep}}`, /more than 64 levels/],
      [`{"openapi": "3.1.0", "paths": ${wide}}`, /1,000,000 values/],
    ];
    for (const [api, reason] of documents) await refused(["check", "a.yaml"], { a: demo({ tools: [{ openapi: "api.json" }] }), "api.json": api }, reason);
  });

  test("as a dataset that is too large or deep, or that would multiply", async () => {
    const datasets = [
      ["a.csv", `input\n${"a\n".repeat(11 * MB)}`, /over the limit of 20 MB/],
      ["a.csv", `input\n${"a\n".repeat(MB)}`, /10,000 cases/],
      ["a.csv", `input,${times(101, (index) => `c${index}`).join(",")}\na`, /100 columns/],
      ["a.csv", `input,a\n${"{{a}}".repeat(100_000)},${"a".repeat(100_000)}`, /over 100 MB/],
      ["a.jsonl", deep, /line 1: This isn't JSON/],
      ["a.jsonl", wide, /line 1: .*1,000,000 values/],
    ];
    for (const [name, text, reason] of datasets) await refused(["eval", "calculator", name], { [name]: text }, reason);
  });

  test("as a conversation that is too large or deep", async () => {
    const nested = `{"id":0,"parent":null,"at":1,"body":${'{"child":[0,'.repeat(100_000)}`;
    await refused(["replay", "a.jsonl"], { "a.jsonl": `{"loopscope":1}\n${nested}\n{}\n` }, /Line 2 is damaged/);
    const sparse = join(folder({ "a.jsonl": "" }), "a.jsonl");
    truncateSync(sparse, 1025 * MB);
    await refused(["replay", sparse], {}, /over the limit of 1 GB/);
  });
});

/** A route that sends what `piece` makes until its client hangs up. */
const endless = (type, piece) => (_, response) => {
  const pieces = function* () {
    for (let index = 0; !response.destroyed; index++) yield piece(index);
  };
  response.writeHead(200, { "content-type": type }).flushHeaders();
  Readable.from(pieces()).pipe(response);
};
const whole = (text) => (_, response) => void response.writeHead(200, { "content-type": "application/json" }).end(text);

/** The report of a run whose model is at `path`, and whose tool reads `/tool`. */
async function report(t, { replies, routes, path = "/v1", http }) {
  const service = await mock({ replies, routes });
  t.after(service.stop);
  const tools = [{ name: "look", parameters: { type: "object" }, http: { url: `${service.url}/tool`, ...http } }];
  const cwd = folder({ a: { model: { base_url: service.url + path, name: "m" }, tools, limits: { retries: 0 } } });
  const { stdout, stderr } = await capped(["run", "a.yaml", "Go.", "--json"], { cwd }).exited;
  assert.ok(stdout, stderr);
  return JSON.parse(stdout);
}

describe("a service can't exhaust a run", { skip }, () => {
  test("by a reply that never ends, or whose arguments are too large or deep", async (t) => {
    const call = (index) => `data: {"choices":[{"delta":{"tool_calls":[{"index":${index},"id":"c${index}","function":{"name":"look"}}]}}]}\n\n`;
    const line = Buffer.alloc(MB, "a");
    for (const [piece, reason] of [[() => line, /128 MB/], [call, /1,000 calls/]]) {
      assert.match((await report(t, { path: "/endless", routes: { "POST /endless": endless("text/event-stream", piece) } })).error.message, reason);
    }
    const calling = (value) => report(t, { replies: [{ calls: [{ name: "look", arguments: `{"a": ${value}}` }] }, "Done."] });
    assert.match((await calling(`[${"0,".repeat(MB)}0]`)).error.message, /1,000,000 values/);
    assert.match((await calling(deep)).turns[0].tool_calls[0].result, /^Bad arguments/);
  });

  test("by a tool's response, of which the model is told", async (t) => {
    const responses = [
      [endless("text/plain", () => Buffer.alloc(MB, "a")), /limit of 16 MB/],
      [whole(wide), /1,000,000 values/],
      [whole(deep), /^\[\[\[/],
    ];
    for (const [route, told] of responses) {
      const replies = [{ calls: [{ name: "look" }] }, "Done."];
      const { status, turns } = await report(t, { replies, routes: { "GET /tool": route }, http: { template: "The order {id}." } });
      assert.match(turns[0].tool_calls[0].result, told);
      assert.equal(status, "done");
    }
  });
});

test("the server refuses a request that is too large, deep or garbled, and goes on", { skip }, async (t) => {
  const token = randomUUID();
  const server = capped(["serve", "--port", "0", "--no-open"], { env: { LOOPSCOPE_TOKEN: token } });
  t.after(server.stop);
  const [, url] = await server.seen(/(http:\S+)\/#token/);
  const post = async (path, body) => {
    const response = await fetch(`${url}/api/${path}`, { method: "POST", headers: { authorization: `Bearer ${token}` }, body });
    return [response.status, await response.text()];
  };
  // One byte over, so that the server has read it all and its answer isn't lost to a reset.
  assert.equal((await post("agent/chat", " ".repeat(32 * MB + 1)))[0], 413);
  assert.equal((await post("agent/chat", `{"input": "Hi", "variables": {"a": ${deep}}}`))[0], 400);

  const call = { id: "c", type: "function", function: { name: "paint", arguments: "{}" } };
  const picture = { type: "image", source: { type: "data", mimeType: "image/png", value: "AAAA" } };
  const input = JSON.stringify({
    threadId: "t",
    runId: "r",
    messages: [
      { id: "1", role: "user", content: "Hi" },
      { id: "2", role: "assistant", toolCalls: [call] },
      { id: "3", role: "tool", toolCallId: "c", content: "red" },
      { id: "4", role: "user", content: [{ type: "text", text: "1+1" }, picture] },
    ],
    tools: [{ name: "paint", description: "Paints.", parameters: { type: "object" } }],
    context: [{ description: "Page", value: "Home" }],
    resume: [{ interruptId: "c", status: "resolved", payload: { approved: true } }],
  });
  // Each value of an AG-UI run in turn gives way to an odd one.
  const odd = [null, "", "tool", "长\u0000", -1, [[]], {}, true];
  const statuses = new Set();
  for (let round = 0; round < 60 * (process.env.LOOPSCOPE_FUZZ ?? 1); round++) {
    let place = 0;
    const swap = (_, value) => (place++ === round % 60 ? odd[(round + Math.floor(round / 60)) % odd.length] : value);
    const run = JSON.parse(input.replace('"t"', `"t${round}"`), swap);
    const [status, text] = await post("agents/calculator/ag-ui", JSON.stringify(round % 2 ? run : { ...run, resume: undefined }));
    assert.match(text, status === 200 ? /RUN_FINISHED|RUN_ERROR/ : /^\{"error"/, JSON.stringify(run));
    statuses.add(status);
  }
  assert.ok(statuses.has(200) && statuses.has(400) && Math.max(...statuses) < 500, `${[...statuses]}`);
  assert.match((await post("agent/chat", '{"agent": "calculator", "input": "What is 6 * 7?"}'))[1], /42/);
});
