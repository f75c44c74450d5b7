// What the scripted model says in each workload, and what its tool returns.

import { MARKER } from "../peers/lib/backend.js";

const WORDS = "the order left our depot on time and its parcel was scanned at every stop before a courier took it".split(" ");

const words = (n, seed) => Array.from({ length: n }, (_, i) => WORDS[(seed * 7 + i * 3) % WORDS.length]).join(" ");
const byWord = (text) => text.match(/\S+\s*/g);
/** Exactly `count` near-equal pieces, cut with no regard for syntax. */
const pieces = (text, count) => {
  const at = (i) => Math.floor((i * text.length) / count);
  return Array.from({ length: count }, (_, i) => text.slice(at(i), at(i + 1)));
};
const fill = (size, section) => {
  let text = "";
  for (let i = 1; text.length < size; i++) text += section(i);
  return text;
};

const markdownSection = (i) => `## Section ${i}

${words(45, i)} with **bold text**, *emphasis* and \`code_${i}\` inline.

${[1, 2, 3, 4].map((k) => `- ${words(9, i + k)}`).join("\n")}

| Order | Status | Total |
| --- | --- | --- |
${[1, 2, 3, 4].map((k) => `| ORD-${i}${k} | shipped | ${i * k}.50 |`).join("\n")}

\`\`\`js
async function total${i}(id) {
  const order = await fetch("/api/orders/" + id).then((r) => r.json());
  return order.items.reduce((sum, item) => sum + item.price, ${i});
}
\`\`\`

${words(45, i + 1)}.

`;

const lookUp = (id) => ({ name: "search_order", args: pieces(JSON.stringify({ id }), 4) });
const search = (turn, thoughtWords) => ({
  text: byWord(words(thoughtWords, turn)),
  tools: [lookUp(`ORD-${turn + 1}`)],
});
const stream = (text, n) => ({ text: [...pieces(text, n(20_000) - 1), MARKER], perSecond: 4000 });
const answer = () => ({ text: [...byWord("All done, every request was handled.\n\n"), MARKER] });

/** (turn, n) => { text: deltas, tools?: [{ name, args: deltas }], perSecond? }, where n() applies the scale. */
export const WORKLOADS = {
  "five-loops": (turn, n) => (turn < n(5) ? search(turn, 8) : answer()),
  "many-turns": (turn, n) => (turn < n(200) ? search(turn, 40) : answer()),
  "long-reply": (_, n) => stream(fill(n(100_000), markdownSection), n),
  "big-args": (turn, n) => {
    if (turn > 0) return answer();
    const text = fill(n(197_000), (i) => `${i}. ${words(14, i)}\n`);
    return { text: [], tools: [{ name: "write_note", args: pieces(JSON.stringify({ title: "Note", text }), n(10_000)) }] };
  },
  cjk: (_, n) =>
    stream(
      fill(
        n(60_000),
        (i) => `第${i}个订单已按时离开仓库，**包裹**在每一站都经过扫描。荷物は配達員が受け取りました。${i % 40 ? "" : "\n\n"}`,
      ),
      n,
    ),
  "code-block": (_, n) =>
    stream(`~~~js\n${fill(n(100_000), (i) => `const total${i} = price("ORD-${i}") * ${i}; // ${words(4, i)}\n`)}~~~\n\n`, n),
  table: (_, n) =>
    stream(`| Order | Note | Total |\n|---|---|---|\n${fill(n(100_000), (i) => `| ORD-${i} | ${words(4, i)} | ${i}.50 |\n`)}\n`, n),
  "parallel-calls": (turn, n) => (turn > 0 ? answer() : { text: [], tools: Array.from({ length: n(50) }, (_, i) => lookUp(`ORD-${i}`)) }),
  "big-result": (turn, n) => (turn > 0 ? answer() : { text: [], tools: [lookUp(`BIG-${n(36_000)}`)] }),
};

/** `BIG-N` has N items, and any other order nine. */
export const order = (id) => ({
  id,
  status: "shipped",
  items: Array.from({ length: Number(/^BIG-(\d+)/.exec(id)?.[1] ?? 9) }, (_, i) => ({
    sku: `SKU-${100 + i}`,
    name: words(13, i),
    quantity: i + 1,
    price: 9.5 + i,
  })),
});
