// Services echo the keys that they are sent. Nothing that Loopscope writes, or shows to a model, holds one.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { mock } from "./support/mock.mjs";
import { binary, folder, loopscope, start } from "./support/server.mjs";

/** Every spelling of either key starts so. */
const MARK = "s3cr3t";
const env = { MODEL_KEY: `${MARK}-model+0123/4567==`, SHOP_KEY: `${MARK}-shop+89ab/cdef==` };
const LOGS = ["--log", "debug", "--log-content"];

/** As Gson writes JSON. */
const gson = (status, value, response) => void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value).replaceAll("=", "\\u003d"));

/** The model calls each tool, and then refuses its key. The tools echo theirs in a result, an error and a dead end. */
async function echoing(t) {
  const echo = (status) => ({ headers, path }, response) => gson(status, { sent: headers.authorization, path }, response);
  const routes = { "GET /look": echo(200), "GET /fail": echo(403), "GET /drop": (_, response) => void response.destroy() };
  const names = ["look", "fail", "drop"];
  const replies = ({ headers, json }) =>
    json.messages.at(-1).role === "tool" ? { status: 401, message: `Bad key: ${headers.authorization}` } : { text: headers.authorization, calls: names.map((name) => ({ name })) };
  const service = await mock({ replies, routes });
  t.after(service.stop);
  const http = (name) => ({ url: `${service.url}/${name}?key=\${SHOP_KEY}`, headers: { Authorization: "Bearer ${SHOP_KEY}" }, template: "{sent} at {path}" });
  // Only a read-only tool is tried again, after a wait.
  const tools = names.map((name) => ({ name, http: http(name), read_only: false, confirm: false }));
  const dir = folder({ desk: { model: { ...service.model, api_key: "${MODEL_KEY}" }, tools }, "cases.csv": "input,__expected\nGo.,contains:a\n" });
  return { service, dir };
}

function assertClean(service, dir, outputs) {
  assert.equal(service.to("/look")[0].headers.authorization, `Bearer ${env.SHOP_KEY}`);
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const texts = [...outputs, ...service.requests.map(({ body }) => body), ...files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8"))];
  for (const text of texts) assert.doesNotMatch(text, new RegExp(MARK));
}

test("no key is in the output, log, saved file, trace or results of a command", async (t) => {
  const { service, dir } = await echoing(t);
  const commands = [
    ["run", "desk.yaml", "Go.", "--json", "--save", "run.jsonl", "--trace", "trace.jsonl", "--otlp", service.url, "--trace-content"],
    ["run", "desk.yaml", "Go."],
    ["replay", "run.jsonl"],
    ["eval", "desk.yaml", "cases.csv", "--json", "--csv", "results.csv", "--junit", "results.xml", "--save", "runs"],
  ];
  const outputs = [];
  for (const command of commands) {
    const { stdout, stderr } = await loopscope([...command, ...LOGS], { cwd: dir, env });
    outputs.push(stdout + stderr);
  }
  for (const text of [outputs[0], service.to("/v1/traces")[0].body, readFileSync(join(dir, "run.jsonl"), "utf8")]) {
    assert.match(text, /Bad key: Bearer \$\{MODEL_KEY\}/);
    assert.match(text, /Bearer \$\{SHOP_KEY\} at \/look\?key=\$\{SHOP_KEY\}/);
  }
  assertClean(service, dir, outputs);
});

test("no key or token is in the server's answers, log or database", async (t) => {
  const { service, dir } = await echoing(t);
  const token = `${MARK}-launch-token-0123456789`;
  const server = start(binary, ["serve", dir, "--port", "0", "--no-open", ...LOGS], { env: { ...env, LOOPSCOPE_TOKEN: token, LOOPSCOPE_DATABASE: join(dir, "server.db") } });
  t.after(server.stop);
  const [link, url] = await server.seen(/(http:\S+)\/#token=\S+\n/);
  const ask = async (path, body) => (await fetch(url + path, { headers: { authorization: `Bearer ${token}` }, ...(body && { method: "POST", body: JSON.stringify(body) }) })).text();
  const answers = [
    await ask("/api/agent/chat", { input: "Go." }),
    await ask("/api/agents/desk/ag-ui", { threadId: "t", runId: "r", messages: [{ id: "1", role: "user", content: "Go." }] }),
    ...(await Promise.all(["/site.json", "/agents/desk.json", "/health"].map((path) => ask(path)))),
  ];
  assert.match(answers[0], /Bad key: Bearer \$\{MODEL_KEY\}/);
  const { stdout, stderr } = await server.stop();
  // The link that it prints is how its owner gets the token.
  assertClean(service, dir, [...answers, (stdout + stderr).replace(link, "")]);
});
