// What `check` and `export` say of a lesson before a student sees it.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { folder, loopscope } from "./support/server.mjs";

const builtIn = (file) => fileURLToPath(new URL(`../lessons/${file}`, import.meta.url));

const LESSON = `title: Hours
agents:
  shop:
    protocol: react
    tools: [{name: hours, mock: 9 to 17}]
parts:
  - text: Ask, then answer.
    say: When do you close?
    play: model
    checks: {goal: Give the time, answer: 17}
    solution:
      - reply: "Action: hours[]"
      - reply: "Action: Finish[At 17.]"
`;

/** A folder whose one lesson is `text`, and that lesson's path. */
function course(text) {
  const dir = folder();
  mkdirSync(join(dir, "lessons"));
  writeFileSync(join(dir, "lessons/Week 1.yaml"), text);
  return [dir, join(dir, "lessons/Week 1.yaml")];
}

test("every built-in lesson is passed by its own solutions, in both languages", async () => {
  for (const name of JSON.parse(readFileSync(builtIn("index.json"), "utf8"))) {
    const { stdout, stderr } = await loopscope(["check", builtIn(`${name}.yaml`), "--json"]);
    assert.equal(stderr, "");
    assert.deepEqual([...new Set(JSON.parse(stdout).parts.map(({ verdict }) => verdict))], ["passed"], `${name}: ${stdout}`);
  }
});

test("check says why a part can't be passed, and where a lesson is wrong", async () => {
  for (const [from, to, code, said] of [
    ["At 17.", "Late.", 1, /misses the goal “Give the time”.\n +hours gave “9 to 17”\n +The answer was “Late.”/],
    ["answer: 17", "answer: {en: 17, zh: 五点}", 1, /In Chinese: The run misses/],
    [/.*Finish.*\n/, "", 1, /waits for a `reply`, and the solution has no move left/],
    ["    checks:", "    predict: {turn: 5, ask: What, choices: [a, b], answer: a}\n    checks:", 1, /prediction is never asked/],
    [/ +solution:[^]*/, "", 0, /Part 1: not played/],
    [/[^]*/, "model: demo", 0, /is valid, and has 0 tools/],
    ["parts:", "part:", 2, /Week 1.yaml: line 6: Unknown key `part`/],
    ["    tools:", "    limits: {turns: many}\n    tools:", 2, /line 5: Expected a whole number/],
  ]) {
    const ended = await loopscope(["check", course(LESSON.replace(from, to))[1]]);
    assert.match(ended.stdout + ended.stderr, said);
    assert.equal(ended.code, code, to);
  }
});

test("export refuses a lesson that doesn't open or is among the agents, and warns of one that can't be passed", async () => {
  const site = folder();
  for (const [source, why] of [
    [course(LESSON.replace("checks:", "check:"))[0], /Nothing was written.*Week 1.yaml: line 10: Unknown key `check`/],
    [folder({ hours: LESSON }), /This is a lesson, not an agent/],
  ]) {
    const { code, stderr } = await loopscope(["export", site, source]);
    assert.match(stderr, why);
    assert.deepEqual([code, readdirSync(site)], [2, []]);
  }
  const { stdout, stderr } = await loopscope(["export", site, course(LESSON.replace("At 17.", "Late."))[0]]);
  assert.match(stderr, /^warning: .*Part 1 can't be passed/);
  assert.match(stdout, /Week 1.yaml is at learn\/week-1\//);
});
