// The release archive, unpacked outside the checkout and used with a bare environment.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { open, skip } from "./support/browser.mjs";
import { binary, folder, start } from "./support/server.mjs";

const home = folder();
const packaged = await start(fileURLToPath(new URL("../scripts/package", import.meta.url)), [folder()], { env: { LOOPSCOPE: binary } }).exited;
assert.equal(packaged.code, 0, packaged.stderr);
const [archive, tarball] = packaged.stdout.trim().split("\n");
execFileSync("tar", ["-xzf", archive, "-C", home]);
const unpacked = join(home, readdirSync(home)[0]);
const installed = (...args) => start("env", ["-i", `HOME=${home}`, join(unpacked, "loopscope"), ...args], { cwd: home });

test("the archive has its licences and completions, and the npm tarball its wasm", () => {
  for (const name of ["README.md", "docs/install.md", "LICENSE-MIT", "LICENSE-APACHE", "licences/quickjs", "completions/_loopscope"]) {
    assert.ok(existsSync(join(unpacked, name)), name);
  }
  const completing = 'source "$0"; COMP_WORDS=(loopscope rep); COMP_CWORD=1; _loopscope loopscope rep loopscope; echo "${COMPREPLY[@]}"';
  assert.equal(`${execFileSync("bash", ["-c", completing, join(unpacked, "completions/loopscope.bash")])}`, "replay\n");
  assert.match(`${execFileSync("tar", ["-tzf", tarball])}`, /package\/worker-lean_bg\.wasm/);
});

test("the binary looks for no library in a build folder", { skip: process.platform !== "linux" && "readelf is Linux's" }, () => {
  const dynamic = `${execFileSync("readelf", ["-d", join(unpacked, "loopscope")])}`;
  assert.match(dynamic, /NEEDED/);
  assert.doesNotMatch(dynamic, /RPATH|RUNPATH/);
});

test("it runs an example, and the agent and cases that init writes", async () => {
  assert.match((await installed("run", "calculator", "calculate 2 + 3").exited).stdout, /5/);
  for (const args of [["init", "agents"], ["eval", "agents/my-agent.yaml", "agents/cases.csv"]]) {
    const { code, stdout, stderr } = await installed(...args).exited;
    assert.equal(code, 0, stdout + stderr);
  }
});

test("it serves the playground, where an example runs", { skip }, async (t) => {
  const server = installed("--port", "0", "--no-open");
  t.after(server.stop);
  const [, link] = await server.seen(/(http:\S+#token=\S+)\n/);
  const { click, see, chat } = await open(t, link);
  await click("Where is order SF125?");
  await see("SF125 is packing.", chat);
});
