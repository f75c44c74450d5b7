// docs/guide-teachers.md from start to end, with its own lesson and commands. The pages are worked by keyboard alone.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { open, skip as noBrowser } from "./support/browser.mjs";
import { activate, type } from "./support/keyboard.mjs";
import { binary, folder, start } from "./support/server.mjs";

const skip = noBrowser || (!process.env.CI && spawnSync("python3", ["-V"]).error && "python3 is not on PATH");

const guide = readFileSync(new URL("../docs/guide-teachers.md", import.meta.url), "utf8");
const blocks = (language) => [...guide.matchAll(/^```(\w+)\n([^]*?)^```/gm)].filter(([, it]) => it === language).map(([, , code]) => code);
const [lesson] = blocks("yaml");
const [check, preview, publish, host] = blocks("sh").join("").trim().split("\n");
const replies = [...lesson.matchAll(/reply: \|\n +(.*)\n +(.*)/g)].map(([, thought, action]) => `${thought}\n${action}`);

test("a teacher writes, checks, previews and publishes a lesson, and a student hands it in from a phone", { skip }, async (t) => {
  const cwd = folder();
  const file = join(cwd, /Save this as `(.*?)`/.exec(guide)[1]);
  mkdirSync(dirname(file), { recursive: true });
  const run = (line) => {
    const [program, ...args] = line.split(" ");
    const started = start(program === "loopscope" ? binary : program, args, { cwd, env: { LOOPSCOPE_TOKEN: "teacher", PYTHONUNBUFFERED: "1" } });
    t.after(started.stop);
    return started;
  };

  const [, right, slip] = /change `(.*?)` to `(.*?)`/.exec(guide);
  writeFileSync(file, lesson.replace(right, slip));
  const caught = await run(check).exited;
  assert.equal(caught.code, 1, caught.stderr);
  assert.match(caught.stdout, /misses the goal “Give the time”[^]*midnight/);
  writeFileSync(file, lesson);
  const checked = await run(check).exited;
  assert.deepEqual([checked.code, checked.stdout], [0, blocks("text")[0]]);

  const server = run(`${preview} --port 0 --no-open`);
  const teacher = await open(t, (await server.seen(/(http:\S+)\n/))[1]);
  await activate(teacher.page, teacher.page.getByRole("link", { name: "Learn" }));
  await activate(teacher.page, teacher.page.locator(".lessons a").first());
  await teacher.see("look up the last train");
  writeFileSync(file, lesson.replace("look up the last train", "find the last train"));
  await teacher.page.reload();
  await teacher.see("find the last train");
  assert.equal((await server.stop()).stderr, "");

  const published = await run(publish).exited;
  assert.deepEqual([published.code, published.stderr], [0, ""]);
  const address = new URL(/<(http:.*?)>/.exec(guide)[1]);
  [, address.port] = await run(host.replace(address.port, "0")).seen(/port (\d+)/);

  const phone = { viewport: { width: 360, height: 740 }, isMobile: true, colorScheme: "dark" };
  const { page, see, shot } = await open(t, address.href, phone);
  const button = (name) => page.getByRole("button", { name, exact: true });
  const press = async (name, next) => {
    await page.locator("#step[aria-disabled=false]").waitFor();
    await activate(page, button(name));
    await see(next);
  };
  const write = async (reply, next) => {
    await type(page, page.getByLabel("What you write"), reply);
    await press("Send as the model", next);
  };
  await see("Next: the user says");
  await shot("job-teacher-start");
  await press("Step", "Your tools: timetable");
  await write("Thought: A guess.\nAction: trains[Leeds]", "Next: Act");
  await press("Run", "Your turn");
  const prompt = page.getByRole("region", { name: "Prompt" });
  await see('There is no tool named "trains"', prompt);
  await see("Action: trains[Leeds]", prompt);
  await write(replies[0], "Next: Act");
  await press("Run", "Your turn");
  await page.getByRole("img", { name: "Met" }).waitFor();
  await shot("job-teacher-turn");
  await write(replies[1], "Who ran the tool?");
  await press("The model", "Not right");
  await page.emulateMedia({ colorScheme: "light" });
  await press("The program", "Checkpoint passed");

  await activate(page, page.getByText("Hand in your results"));
  await type(page, page.getByLabel("Your name"), "A student");
  await press("Make a link", "Copy the link");
  await shot("job-teacher-hand-in");
  assert.deepEqual(await page.locator("html, main, .loop").evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.localName)), []);

  await teacher.page.goto(await page.getByLabel("Link to your results").inputValue());
  for (const text of ["Results: A student", "Part 1: ✓ passed · misses: 1", "It leaves at 23:10."]) await teacher.see(text);
});
