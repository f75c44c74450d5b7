//! What a whole message looks like, and what it can't do to the page.

use loopscope_markdown::Stream;

const NEW_TAB: &str = r#" target="_blank" rel="noopener noreferrer""#;

fn html(text: &str) -> String {
    let update = Stream::default().advance(text);
    update.settled + &update.open
}

#[test]
fn headings_are_shifted_and_newlines_break() {
    assert_eq!(html("# a\n##### b\n*c*\n~~d~~"), "<h3>a</h3><h6>b</h6><p><em>c</em><br><del>d</del></p>");
}

#[test]
fn tables_align_by_class_and_tasks_are_inert() {
    assert_eq!(
        html("a|b\n-|-:\n1|2"),
        "<table><thead><tr><th>a</th><th class=\"right\">b</th></tr></thead>\
         <tbody><tr><td>1</td><td class=\"right\">2</td></tr></tbody></table>"
    );
    assert_eq!(html("3. [x] a"), r#"<ol start="3"><li><input type="checkbox" disabled checked> a</li></ol>"#);
}

#[test]
fn raw_html_is_text() {
    assert_eq!(html("<script>\nx\n</script>"), "<p>&lt;script&gt;<br>x<br>&lt;/script&gt;</p>");
    assert_eq!(html("a <img src=x>"), "<p>a &lt;img src=x&gt;</p>");
}

#[test]
fn only_web_and_mail_links_are_kept() {
    assert_eq!(html("[a](HTTPS://a.test/\"b)"), format!(r#"<p><a href="HTTPS://a.test/&quot;b"{NEW_TAB}>a</a></p>"#));
    assert_eq!(html("<a@b.test>"), format!(r#"<p><a href="mailto:a@b.test"{NEW_TAB}>a@b.test</a></p>"#));
    for target in ["javascript:x", "java&#115;cript:x", "data:text/html,x", "//a.test", "/path", "#part", "http:path"] {
        assert_eq!(html(&format!("[a]({target}) ![b]({target})")), "<p>a b</p>");
    }
}

#[test]
fn an_image_is_a_link() {
    let link = |class| format!(r#"<p><a{class} href="https://a.test"{NEW_TAB}>cat</a></p>"#);
    assert_eq!(html("![cat](https://a.test)"), link(" class=\"image\""));
    assert_eq!(html("[![cat](https://b.test)](https://a.test)"), link(""));
    assert_eq!(html("![](https://a.test)"), link(" class=\"image\"").replace("cat", "image"));
}

#[test]
fn link_definitions_are_not_lost() {
    assert_eq!(html("[1]\n\nb\n\n[1]: https://a.test\n"), "<p>[1]</p><p>b</p><p>[1]: https://a.test</p>");
}

#[test]
fn code_is_highlighted_by_its_language() {
    let code = |language: &str, code: &str| {
        let html = html(&format!("```{language}\n{code}\n```")).replace("<span class=\"", "[").replace("\">", " ");
        html.replace("</span>", "]").replace("<pre><code>", "").replace("\n</code></pre>", "")
    };
    assert_eq!(code("python", "if a // 1.5: 'b\\'#' # c"), "[k if] a // [n 1.5]: [s 'b\\'#'] [c # c]");
    assert_eq!(code("rust", "f(&'a x1, &'b y, 'c') /* d */"), "f(&amp;'a x1, &amp;'b y, [s 'c']) [c /* d */]");
    assert_eq!(code("SQL", "SELECT 1 -- <a>"), "[k SELECT] [n 1] [c -- &lt;a&gt;]");
    for language in ["", "text", "markdown"] {
        assert_eq!(code(language, "if 1 <"), "if 1 &lt;");
    }
}
