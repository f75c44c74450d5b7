// The playground for people who use a keyboard or a screen reader, or need contrast.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { audit } from "./support/axe.mjs";
import { mocked, open, skip } from "./support/browser.mjs";
import { embedded } from "./support/host.mjs";
import { activate, type } from "./support/keyboard.mjs";
import { copy, fixture, publicly } from "./support/service.mjs";

const replies = [{ text: "Looking.", calls: [{ name: "look", arguments: {} }] }, { calls: [{ name: "save", arguments: { id: 1 } }] }, "It is **saved**."];
const tools = [{ name: "look", description: "Look.", mock: "Seen." }, { name: "save", description: "Save.", mock: "Saved.", confirm: true }, { builtin: "read" }];
const agent = { tools, memory: true, workspace: { files: { "notes.txt": "Hello." } } };

const focused = (locator) => locator.and(locator.page().locator(":focus")).waitFor();

describe("axe finds nothing serious, wide or on a phone, light or dark", { skip }, () => {
  test("in the debugger, its menus and its dialogs", async (t) => {
    const { page, dialog, inspector, node, click, see, send, done } = await mocked(t, { replies: [...replies, { status: 401 }] }, { agent });
    const check = audit(t, page);
    await check("Instructions");
    await send("Save it.");
    await check("Allow save?");
    await click("Allow");
    await done();
    await node("Looking.").click();
    await check("✓ Done", ".stage", "Canvas");
    await click("What the model saw");
    await check("Help.", ".inspector", "Inspector");
    await node("It is saved").click();
    await click("Edit and fork");
    await check("Apply", ".inspector", "Inspector");
    await inspector.getByRole("textbox").fill("Be brief.");
    await click("Apply");
    await check("Key refused", ".chat", "Workbench");
    await node("Context").first().click();
    await check("Reflect", ".inspector", "Inspector");
    for (const [button, text] of [["Break", "Before Act"], ["Branch 2 of 2", "Branch 1"]]) {
      await click(button);
      await check(text, ".menu:popover-open", "Canvas");
      await page.keyboard.press("Escape");
    }
    for (const [button, text] of [["History", "Save it."], ["Share", "Download the file"], ["Compare", "The first difference"], ["Embed", "Send"]]) {
      await click(button);
      await check(text, "dialog");
      await click("Close");
    }
    await page.getByTitle("Choose the model").click();
    await check("Model name", "dialog");
    await dialog.getByLabel("Service").selectOption("Local model (in this tab)");
    await check("No model is stored", "dialog");
    await click("Close");
    await click("Health");
    await see("With a failure");
    await check("All runs");
    await click("Export traces");
    await check("Collector's URL", ".menu:popover-open");
  });

  test("in the side tabs and Evaluate", async (t) => {
    const { page, click, see } = await mocked(t, {}, { agent });
    const check = audit(t, page);
    const inTab = (text) => check(text, ".side");
    await click("Agent");
    await inTab("Saved on disk");
    await page.getByRole("textbox", { name: "YAML" }).fill("model: demo\ntols: []");
    await inTab("Unknown key");
    await click("Tools");
    await click("Add a tool");
    await page.getByRole("button", { name: "Try" }).first().click();
    await inTab("Run the tool");
    await click("Files");
    await page.getByRole("button", { name: /^notes.txt/ }).click();
    await inTab("Hello.");
    await click("Memory");
    await click("Add a fact");
    await inTab("Key (optional)");

    const inPage = (text) => check(text, "[aria-label=Evaluate]");
    await click("Evaluate");
    await inPage("A case is a message");
    await page.getByLabel(/^Open a CSV/).setInputFiles({ name: "cases.csv", mimeType: "text/csv", buffer: Buffer.from("input,__expected\nHi,contains:Hello\nBye,contains:Bye") });
    await inPage("Read 2 cases");
    await click("Variants");
    await click("Add a variant");
    await click("Run");
    await inPage("No price is known");
    await click("Start");
    await page.getByRole("region", { name: "Scores" }).getByText("50%").nth(1).waitFor();
    await page.getByRole("table", { name: "Results" }).getByRole("button", { name: /Bye/ }).first().click();
    await see("contains", page.getByRole("region", { name: "Checks" }));
    await inPage("50%");
  });

  test("on Learn's pages", async (t) => {
    const server = await copy(t, {});
    const { page, click, see } = await open(t, `${server.url}/learn/`);
    const check = audit(t, page);
    await check("The full loop");
    await page.getByRole("link", { name: "The full loop", exact: true }).click();
    await click("Part 3");
    await click("Step");
    await check("What you write");
    await page.getByLabel("What you write").fill("Thought: A guess.\nAction: Finish[19 °C]");
    await click("Send as the model");
    await see("Not passed");
    await click("List");
    await click("Presenter view");
    await check("Not passed");
    await page.getByRole("link", { name: "Learn", exact: true }).click();
    await see("Learn how an agent works");
    await page.getByLabel("Your name").fill("Ada");
    await click("Make a link");
    await page.goto(await page.getByLabel("Link to your results").inputValue());
    await check("Results: Ada");
  });

  test("in the element's views, and on a visitor's page", async (t) => {
    const body = `<loop-scope agent="AGENT" view="both"></loop-scope>`;
    const { page, send, click, done } = await embedded(t, { replies }, body, { agent: { tools: tools.slice(0, 2) } });
    const check = audit(t, page);
    const set = (name, value) => page.locator("loop-scope").evaluate((element, pair) => element.setAttribute(...pair), [name, value]);
    await send("Save it.");
    await check("Allow save?", "loop-scope");
    await click("Allow");
    await done();
    await set("view", "canvas");
    await page.getByRole("option").first().click();
    await check("✓ Done", "loop-scope");
    await set("view", "chat");
    await set("corner", "");
    await click("Chat");
    await check("saved", "loop-scope");
    await set("agent", "/missing.yaml");
    await check("answered 404", "loop-scope");

    const published = await copy(t, { dir: (await fixture(t)).dir, args: publicly("1usd") });
    await page.goto(published.url);
    await check("A test.");
    await send("call look");
    await done();
    await check("Result:");
  });
});

test("the focus follows Edit in an approval, and stays in the inspector after Apply", { skip }, async (t) => {
  const { page, inspector, node, click, send, done } = await mocked(t, { replies });
  await send("Save it.");
  await click("Edit");
  await focused(page.getByRole("group", { name: "Approval" }).getByLabel("Arguments"));
  await click("Allow");
  await done();
  await node("look").first().click();
  for (const button of ["Cancel", "Apply"]) {
    await click("Edit and fork");
    await click(button);
    await focused(inspector);
  }
});

/** Runs in the page. Whether Tab has left it, or else what is wrong with the focus. */
function stop() {
  let control = document.activeElement;
  while (control.shadowRoot?.activeElement) control = control.shadowRoot.activeElement;
  if (control === document.body) return { left: true };
  const ringed = (element) => element && (getComputedStyle(element).outlineStyle !== "none" || getComputedStyle(element).boxShadow !== "none");
  const shows = ringed(control) || ringed(control.closest(".composer, .yaml"));
  return shows ? {} : { unseen: control.outerHTML.slice(0, 100) };
}

/** Presses Tab until it leaves the page or the dialog. Each stop must show that it has the focus. */
async function tabThrough(page) {
  for (let presses = 0; presses < 150; presses++) {
    await page.keyboard.press("Tab");
    const { left, unseen } = await page.evaluate(stop);
    if (left) return;
    assert.equal(unseen, undefined);
  }
  assert.fail("Tab is trapped");
}

test("Tab shows the focus and passes through each screen, and Escape returns from each dialog and menu", { skip }, async (t) => {
  const { page, see, send, done } = await mocked(t, {}, { agent });
  const button = (name) => page.getByRole("button", { name, exact: true });
  await send("Hi.");
  await done();
  const panels = [["History", "Rename"], ["Share", "Copy the link"], ["Compare", "nothing to compare"], ["Embed", "Send"], ["mock", "Model name"], ["Break", "Before Act"]];
  for (const [name, text] of panels) {
    const panel = page.locator("dialog[open], :popover-open");
    await activate(page, button(name));
    await see(text, panel);
    if (name !== "Break") await tabThrough(page);
    await page.keyboard.press("Tab");
    await panel.locator(":focus").first().waitFor();
    await page.keyboard.press("Escape");
    await panel.waitFor({ state: "hidden" });
    await focused(button(name));
  }
  for (const [name, text] of [["Agent", "Saved on disk"], ["Evaluate", "A case is a message"], ["Health", "All runs"]]) {
    await activate(page, button(name));
    await see(text);
    await tabThrough(page);
  }
});

test("a button that goes away when a key presses it passes the focus on, though not to one that deletes", { skip }, async (t) => {
  const { page, dialog, see, send, done } = await mocked(t, {}, { agent });
  const button = (name) => page.getByRole("button", { name, exact: true });
  await send("Hi.");
  await done();
  await activate(page, button("Memory"));
  await activate(page, button("Add a fact"));
  await focused(page.getByRole("textbox", { name: "Fact" }));
  await activate(page, button("Cancel"));
  await focused(button("Add a fact"));

  await activate(page, button("History"));
  await activate(page, button("Delete"));
  await focused(button("Keep it"));
  await page.keyboard.press("Enter");
  await activate(page, button("Rename"));
  await focused(dialog.getByLabel("Title"));
  await type(page, dialog.getByLabel("Title"), "Greeting");
  await page.keyboard.press("Enter");
  await see("Greeting", dialog.locator(".item b"));
});
