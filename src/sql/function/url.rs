//! Functions of URLs. A part comes out as it is written, as in Hive: nothing is decoded or put in a normal form.

use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use super::definition::{CallSite, Preparation, functions, kernel};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

functions! {
    PARSE_URL (url: Text, part: Text [key: Text]) -> Text,
        "Its PROTOCOL, AUTHORITY, USERINFO, HOST, PORT, FILE, PATH, REF, or QUERY or one key's value", Prepared(parse_url);
    URL_ENCODE (text: Text) -> Text, "With %XX for all but letters, digits and -_.~",
        Kernel(|call| call.write(|row, out| {
        let text = call.text(0, row);
        call.allow(text.len()).map(|()| out.extend(percent_encode(text, RESERVED).flat_map(str::bytes)))
    }));
    URL_DECODE (text: Text) -> Text, "With %XX decoded, and a space for +",
        Kernel(|call| call.write(|row, out| out.extend(percent_decode(&call.text(0, row).replace("+", " ")))));
}

/// `protocol://authority/path?query#fragment`, in which `file` is the path with the query.
struct Url<'a> {
    protocol: &'a [u8],
    authority: &'a [u8],
    file: &'a [u8],
    fragment: Option<&'a [u8]>,
}

/// What is before the first `sign`, and what is after it if there is one.
fn cut(text: &[u8], sign: u8) -> (&[u8], Option<&[u8]>) {
    text.find_byte(sign).map_or((text, None), |place| (&text[..place], Some(&text[place + 1..])))
}

impl<'a> Url<'a> {
    fn parse(text: &'a [u8]) -> Option<Self> {
        let (text, fragment) = cut(text.trim_ascii(), b'#');
        let (protocol, rest) = cut(text, b':');
        let rest = rest?.strip_prefix(b"//")?;
        let (authority, file) = rest.split_at(rest.find_byteset(b"/?").unwrap_or(rest.len()));
        let is_protocol = protocol.first()?.is_ascii_alphabetic()
            && protocol.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte));
        is_protocol.then_some(Self { protocol, authority, file, fragment })
    }

    fn host_and_port(&self) -> (&'a [u8], Option<&'a [u8]>) {
        let server = self.authority.rsplit_once_str("@").map_or(self.authority, |(_, server)| server);
        // The colons of an IPv6 address stand within brackets.
        match server.rsplit_once_str(":") {
            Some((host, port)) if !port.contains(&b']') => (host, Some(port)),
            _ => (server, None),
        }
    }
}

fn parse_url(binding: &mut CallSite) -> Preparation {
    let (name, has_key) = (binding.word(1, "the part")?.to_ascii_uppercase(), binding.types.len() > 2);
    let part: for<'a> fn(Url<'a>) -> Option<&'a [u8]> = match name.as_str() {
        "QUERY" => |url| cut(url.file, b'?').1,
        _ if has_key => return Err("only the QUERY has keys".to_owned()),
        "PROTOCOL" => |url| Some(url.protocol),
        "AUTHORITY" => |url| Some(url.authority),
        "USERINFO" => |url| Some(url.authority.rsplit_once_str("@")?.0),
        "HOST" => |url| Some(url.host_and_port().0),
        "PORT" => |url| url.host_and_port().1,
        "FILE" => |url| Some(url.file),
        "PATH" => |url| Some(cut(url.file, b'?').0),
        "REF" => |url| url.fragment,
        _ => {
            return Err("the parts are PROTOCOL, AUTHORITY, USERINFO, HOST, PORT, FILE, PATH, QUERY and REF"
                .to_owned());
        }
    };
    kernel(move |call| {
        call.narrow(|row, text| {
            let part = part(Url::parse(text)?)?;
            if !has_key {
                return Some(part);
            }
            part.split(|&byte| byte == b'&')
                .find_map(|pair| pair.strip_prefix(call.text(2, row))?.strip_prefix(b"="))
        })
    })
}
