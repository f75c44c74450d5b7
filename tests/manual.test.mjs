// The manual against the binary: its links, its options, its agent files and its commands.

import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join, normalize } from "node:path";
import { test } from "node:test";
import { own, pages, written } from "./support/manual.mjs";
import { binary, folder, loopscope, serve, start } from "./support/server.mjs";

/** The lines of a page's shell examples that call the binary, without their comments. */
const commands = (page) =>
  written(page, "sh")
    .flatMap((code) => code.replace(/\\\n\s*/g, "").split("\n"))
    .map((line) => line.replace(/\s+# .*/, ""))
    .filter((line) => /(^|\| )loopscope( |$)/.test(line));

test("every relative link leads to a file, and every anchor to a heading", () => {
  const broken = [];
  for (const { path, prose } of pages) {
    for (const [link, file, anchor] of prose.replace(/`[^`\n]*`/g, "").matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? normalize(join(dirname(path), file)) : path;
      const found = anchor ? pages.find((page) => page.path === target)?.anchors.includes(anchor) : existsSync(own(target));
      if (!found) broken.push(`${path}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});

test("the README links to every page", () => {
  const topics = pages.map(({ path }) => path).filter((path) => path.startsWith("docs/"));
  assert.deepEqual(topics.filter((path) => !pages[0].prose.includes(`](${path})`)), []);
});

test("the manual has every command and option of the binary, and its examples use no other", async () => {
  const options = (text) => text.match(/(?<![\w-])--[a-z][a-z-]+/g) ?? [];
  const help = async (...command) => (await loopscope([...command, "--help"])).stdout;
  const names = [.../Commands:\n([^]*?)\n +help /.exec(await help())[1].matchAll(/^ {2}(\w+)/gm)].map(([, name]) => name);
  const helps = Object.fromEntries(await Promise.all(names.map(async (name) => [name, options(await help(name))])));
  const whole = pages.map(({ text }) => text).join("\n");
  const mentioned = new Set([...options(whole), "--help"]);
  assert.deepEqual(names.filter((name) => !whole.includes(`loopscope ${name}`)), []);
  assert.deepEqual(Object.values(helps).flat().filter((option) => !mentioned.has(option)), []);
  for (const line of pages.flatMap(commands)) {
    const [, name = "serve", rest] = /loopscope(?: (\w+))?([^|&]*)/.exec(line);
    assert.ok(names.includes(name), line);
    assert.deepEqual(options(rest).filter((option) => !helps[name].includes(option)), [], line);
  }
});

/** The `job-*` tests follow the guides, with the services that they need. */
const reference = pages.filter(({ path }) => !path.startsWith("docs/guide-"));

const has = (code, key) => new RegExp(`^${key}:`, "m").test(code);
const isCases = (code) => /^ +assert:/m.test(code);

/** Most examples show a part of a file: a few keys, a list of tools, or a tool's mocks. */
function completed(code) {
  if (has(code, "mocks")) code = `- name: example\n${code.replace(/^(?=.)/gm, "  ")}`;
  if (/^(#.*\n)*- /.test(code)) code = `tools:\n${code}`;
  return `${has(code, "name") ? "" : "name: example\n"}${has(code, "model") ? "" : "model: demo\n"}${code}`;
}

/** The files that the examples name. */
function addNamedFiles(dir) {
  const operation = (operationId) => ({ get: { operationId, responses: {} } });
  const paths = { "/pet/findByStatus": operation("findPetsByStatus"), "/pet": operation("getPetById") };
  writeFileSync(join(dir, "petstore.yaml"), JSON.stringify({ openapi: "3.0.3", servers: [{ url: "https://pets.example" }], paths }));
  mkdirSync(join(dir, "team"));
  writeFileSync(join(dir, "team/logistics.yaml"), "name: logistics\n");
}

// A server loads its folder without contacting anything, where `check` would ask the examples' MCP servers.
test("every agent file, and every part of one, loads", async (t) => {
  const named = (page) => written(page, "yaml").filter((code) => !isCases(code)).map((code, at) => [`${basename(page.path, ".md")}-${at + 1}`, completed(code)]);
  const agents = Object.fromEntries(reference.flatMap(named));
  const server = await serve({ agents });
  t.after(server.stop);
  addNamedFiles(server.dir);
  const mistakes = [];
  for (const name of Object.keys(agents)) {
    const response = await fetch(`${server.url}/agents/${name}.json`);
    if (!response.ok) mistakes.push(`${name}: ${await response.text()}`);
  }
  assert.deepEqual(mistakes, []);
  assert.ok(Object.keys(agents).length > 15);
});

test("every dataset is read, with no assertion refused", async () => {
  const datasets = reference.flatMap((page) => [
    ...written(page, "csv").map((code) => ["cases.csv", code]),
    ...written(page, "yaml").filter(isCases).map((code) => ["cases.yaml", code]),
  ]);
  assert.ok(datasets.length > 1);
  for (const [name, code] of datasets) {
    const { code: exit, stderr } = await loopscope(["eval", "support-single", join(folder({ [name]: code }), name), "--estimate"]);
    assert.equal(exit, 0, stderr);
    assert.doesNotMatch(stderr, /warning/, code);
  }
});

/** These need what a test doesn't have: a service, or a file of the reader's own. */
const NEEDS_MORE = /https?:|--(model|grader|otlp)| desk\.yaml/;

const bin = folder();
symlinkSync(binary, join(bin, "loopscope"));

/** A reader's folder: what `init agents` writes, the examples, and each file that the page shows under its name. */
async function readersFolder(page) {
  const cwd = folder();
  await loopscope(["init", "agents"], { cwd });
  cpSync(own("examples"), join(cwd, "examples"), { recursive: true });
  for (const code of written(page, "yaml")) {
    const [, name] = /^# (agents\/[\w-]+\.yaml)\n/.exec(code) ?? [];
    if (name) writeFileSync(join(cwd, name), code);
  }
  return cwd;
}

for (const page of reference) {
  const lines = commands(page).filter((line) => !NEEDS_MORE.test(line));
  if (lines.length === 0) continue;
  test(`the commands of ${page.path} run`, async () => {
    const options = { cwd: await readersFolder(page), env: { PATH: bin + delimiter + process.env.PATH, LOOPSCOPE_TOKEN: "manual" } };
    for (const line of lines) {
      if (/^loopscope( serve\b|$)/.test(line)) {
        const server = start("bash", ["-c", `exec ${line} --port 0 --no-open`], options);
        await server.seen(/#token=/).finally(server.stop);
      } else {
        const { code, stdout, stderr } = await start("bash", ["-o", "pipefail", "-c", line], options).exited;
        // The example of an evaluation has cases that fail, to show a difference.
        assert.equal(code, line.includes("support-cases") ? 1 : 0, `${line}\n${stdout}${stderr}`);
      }
    }
  });
}

test("the chat route answers as its example shows", async (t) => {
  const server = await serve();
  t.after(server.stop);
  const [, body, path, answer] = /-d '(.*)' localhost:7777(\S+)\n# \{"answer":"(.*?)"/.exec(readFileSync(own("docs/agent-api.md"), "utf8"));
  const response = await fetch(server.url + path, { method: "POST", headers: { authorization: `Bearer ${server.token}` }, body });
  assert.equal((await response.json()).answer, answer);
});
