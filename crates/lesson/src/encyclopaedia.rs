//! `Search` and `Lookup` over a lesson's own pages, after the actions of Yao et al., "ReAct" (2022).

use protocol::text::plain;
use serde_json::{Value, json};

use crate::fields::{Field, Read};
use crate::words::t;

/// A lesson's pages, and which of them a run has open.
#[derive(Clone, Debug, Default)]
pub struct Encyclopaedia {
    /// Titles and sentences.
    pages: Vec<(String, Vec<String>)>,
    /// The page that was last found.
    open: Option<usize>,
}

impl Encyclopaedia {
    pub(crate) fn read(pages: &Field) -> Read<Self> {
        let page = |page: &Field| match page.texts()? {
            sentences if sentences.is_empty() => page.wrong("A page is a list of sentences."),
            sentences => Ok((page.key.into(), sentences)),
        };
        Ok(Self { pages: pages.members()?.iter().map(page).collect::<Read<_>>()?, open: None })
    }

    /// The entry of a tool that the front end runs.
    pub(crate) fn tool(&self, name: &str) -> Option<Value> {
        let (key, description) = match name {
            "Search" => ("title", t("Opens a page, and returns its first sentence.", "打开一个词条，返回它的第一句。")),
            _ => (
                "word",
                t("Returns the sentences of the open page that hold a word.", "返回当前词条中含有某个词的句子。"),
            ),
        };
        let parameters = json!({"type": "object", "properties": {key: {"type": "string"}}, "required": [key]});
        let mut tool = json!({"name": name, "description": description, "parameters": parameters, "page": true, "read_only": true});
        if name == "Search" {
            // For the playground, which doesn't run these tools.
            let whole =
                |(title, page): &(String, Vec<String>)| json!({"when": {"title": title}, "result": page.join(" ")});
            tool["mocks"] = self.pages.iter().map(whole).collect();
        }
        (!self.pages.is_empty()).then_some(tool)
    }

    /// Runs the tool `name`.
    pub fn call(&mut self, name: &str, arguments: &str) -> Result<String, String> {
        let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
        let given = |key: &str| arguments[key].as_str().unwrap_or_default().trim().to_lowercase();
        if name == "Search" {
            let wanted = plain(&given("title"));
            let found = self.pages.iter().position(|(title, _)| plain(&title.to_lowercase()) == wanted);
            // Listing every title would give away the pages that a student has yet to find.
            let near = self.pages.iter().map(|(title, _)| title).find(|title| {
                let title = plain(&title.to_lowercase());
                !wanted.is_empty() && (title.contains(&wanted) || wanted.contains(&title))
            });
            let found = found.ok_or_else(|| match near {
                Some(title) => format!("{}{title}", t("There is no such page. Try: ", "没有这个词条。可以试试：")),
                None => {
                    t("There is no such page. Search for a name or a title.", "没有这个词条。请搜索人名或标题。").into()
                }
            })?;
            self.open = Some(found);
            return Ok(self.pages[found].1[0].clone());
        }
        let (title, page) =
            &self.pages[self.open.ok_or(t("No page is open. Search first.", "还没有打开词条，请先 Search。"))?];
        let word = given("word");
        let found: Vec<_> = page.iter().filter(|sentence| sentence.to_lowercase().contains(&word)).cloned().collect();
        let none = || t(format!("The page {title} doesn't have that word."), format!("词条“{title}”中没有这个词。"));
        if found.is_empty() { Err(none()) } else { Ok(found.join(" ")) }
    }
}
