// The manual's pages, read as text, headings and fenced examples.

import { readFileSync, readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const own = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const FENCE = /^( *)```(\w*)\n([^]*?)^\1```$/gm;

/** `prose` is without the examples, and `anchors` are the headings as GitHub names them. */
function read(path) {
  const text = readFileSync(own(path), "utf8");
  const prose = text.replace(FENCE, "");
  const anchor = (heading) => heading.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");
  const example = ([, indent, language, code]) => ({ language, code: code.replace(new RegExp(`^${indent}`, "gm"), "") });
  const anchors = [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchor(heading));
  return { path, text, prose, anchors, examples: [...text.matchAll(FENCE)].map(example) };
}

const topics = readdirSync(own("docs")).filter((name) => name.endsWith(".md"));
export const pages = ["README.md", "ARCHITECTURE.md", "js/README.md", ...topics.map((name) => `docs/${name}`)].map(read);

/** The examples of `page` in one language. */
export const written = (page, wanted) => page.examples.filter(({ language }) => language === wanted).map(({ code }) => code);
