//! Reads the few fields that are needed from AWS's XML responses.

use std::io;

use roxmltree::{Document, Node};

pub(super) fn parse(answer: &str) -> io::Result<Document<'_>> {
    // A slow answer begins with spaces, which keep the connection alive.
    Document::parse(answer.trim_start()).map_err(|_| io::Error::other("the server's answer is not S3's XML"))
}

/// The elements called `name` at any depth in `node`.
pub(super) fn all<'a, 'b>(node: Node<'a, 'b>, name: &'a str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.descendants().filter(move |element| element.has_tag_name(name))
}

/// The text of the first of those.
pub(super) fn text<'a>(node: Node<'a, '_>, name: &'a str) -> Option<&'a str> {
    all(node, name).next().map(|element| element.text().unwrap_or_default())
}

pub(super) fn required<'a>(node: Node<'a, '_>, name: &'a str) -> io::Result<&'a str> {
    text(node, name).ok_or_else(|| io::Error::other(format!("the server's answer lacks its {name}")))
}
