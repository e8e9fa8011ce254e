//! Just enough JSON that the bot builds with no dependency.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::ops::Index;

/// As in protobuf, what is missing reads as zero or empty.
#[derive(Debug, Clone, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    Number(f64),
    String(String),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

impl Json {
    pub fn get(&self, key: &str) -> Option<&Json> {
        match self {
            Json::Object(fields) => fields.get(key).filter(|value| **value != Json::Null),
            _ => None,
        }
    }

    pub fn int(&self) -> i32 {
        match self {
            Json::Number(number) => *number as i32,
            _ => 0,
        }
    }

    pub fn text(&self) -> String {
        match self {
            Json::String(text) => text.clone(),
            _ => String::new(),
        }
    }

    pub fn list<'a, T>(&'a self, read: impl FnMut(&'a Json) -> T) -> Vec<T> {
        match self {
            Json::Array(items) => items.iter().map(read).collect(),
            _ => Vec::new(),
        }
    }
}

impl Index<&str> for Json {
    type Output = Json;

    fn index(&self, key: &str) -> &Json {
        self.get(key).unwrap_or(&Json::Null)
    }
}

pub fn parse(text: &str) -> Option<Json> {
    let mut reader = Reader { rest: text };
    reader.value().filter(|_| reader.rest.trim().is_empty())
}

pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' | '\0'..='\x1f' => quoted += &format!("\\u{:04x}", letter as u32),
            _ => quoted.push(letter),
        }
    }
    quoted + "\""
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn value(&mut self) -> Option<Json> {
        Some(if self.eat("{") {
            Json::Object(self.items("}", Self::field)?.into_iter().collect())
        } else if self.eat("[") {
            Json::Array(self.items("]", Self::value)?)
        } else if self.eat("true") {
            Json::Bool(true)
        } else if self.eat("false") {
            Json::Bool(false)
        } else if self.eat("null") {
            Json::Null
        } else if self.rest.starts_with('"') {
            Json::String(self.string()?)
        } else {
            let end = self.rest.find(|c| !"+-.0123456789Ee".contains(c));
            let (number, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
            self.rest = rest;
            Json::Number(number.parse().ok()?)
        })
    }

    fn items<T>(&mut self, close: &str, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn field(&mut self) -> Option<(String, Json)> {
        let key = self.string()?;
        self.expect(":")?;
        Some((key, self.value()?))
    }

    fn string(&mut self) -> Option<String> {
        self.expect("\"")?;
        let mut units = Vec::new(); // UTF-16, since \u escapes may come in surrogate pairs.
        loop {
            let letter = match self.letter()? {
                '"' => return Some(String::from_utf16_lossy(&units)),
                '\\' => match self.letter()? {
                    'u' => {
                        units.push(u16::from_str_radix(self.rest.get(..4)?, 16).ok()?);
                        self.rest = &self.rest[4..];
                        continue;
                    }
                    'b' => '\x08',
                    'f' => '\x0c',
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    other => other,
                },
                other => other,
            };
            units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
        }
    }

    fn letter(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    fn expect(&mut self, word: &str) -> Option<()> {
        self.rest = self.rest.trim_start();
        self.rest = self.rest.strip_prefix(word)?;
        Some(())
    }

    fn eat(&mut self, word: &str) -> bool {
        self.expect(word).is_some()
    }
}
