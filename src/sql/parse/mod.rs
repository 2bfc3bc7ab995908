//! From a query's text to the parser's trees of its statements.

mod dialect;
mod refusal;
mod respell;
mod tokens;

use anyhow::Result;
use sqlparser::ast::{Ident, Query, SetExpr};
use sqlparser::dialect::SQLiteDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{IsOptional, Parser, ParserError};
use sqlparser::tokenizer::Token;

pub(super) use refusal::{MOST_DEPTH, Position, point_out, refuse, too_deep};
pub(super) use respell::Exclusion;
pub(crate) use tokens::MOST_QUERY_BYTES;
pub(super) use tokens::{Tokens, parameter_name};

pub(super) enum Statement {
    /// One that has a result.
    Question(QueryStatement),
    CreateView(ViewDefinition),
    DropView {
        name: Ident,
        must_exist: bool,
    },
}

pub(super) struct QueryStatement {
    pub query: Box<Query>,
    /// Whether it asks for a row about each of the query's columns.
    pub summarizes: bool,
    pub answer: QueryMode,
    pub at: Position,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum QueryMode {
    Rows,
    Explain,
    Describe,
}

pub(super) struct ViewDefinition {
    pub name: Ident,
    pub columns: Vec<Ident>,
    pub query: Box<Query>,
    pub if_known: IfKnown,
    /// A temporary table keeps its rows, whatever becomes of the views that it was made from.
    pub is_table: bool,
}

/// What `CREATE VIEW` does with a name that a view has already.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfKnown {
    Refuse,
    Replace,
    Keep,
}

pub(super) fn parse(tokens: &Tokens) -> Result<Vec<Statement>> {
    let (mut parser, mut statements, mut is_ended) = (tokens.parser(), Vec::new(), true);
    loop {
        let next = parser.peek_token();
        match next.token {
            Token::EOF => return Ok(statements),
            Token::SemiColon => is_ended = parser.consume_token(&Token::SemiColon),
            _ if !is_ended => {
                return Err(refuse(next.span.start, format!("expected the end of the query, found {next}")));
            }
            _ => {
                statements.push(statement(&mut parser).map_err(|error| match error.downcast() {
                    Ok(error) => refusal::syntax_error(error, &parser),
                    Err(refusal) => refusal,
                })?);
                is_ended = false;
            }
        }
    }
}

fn statement(parser: &mut Parser) -> Result<Statement> {
    let at = parser.peek_token_ref().span.start;
    if parser.parse_keyword(Keyword::CREATE) {
        return create_view(parser, at);
    }
    if [Keyword::VIEW, Keyword::TABLE].into_iter().any(|kind| parser.parse_keywords(&[Keyword::DROP, kind])) {
        let must_exist = !parser.parse_keywords(&[Keyword::IF, Keyword::EXISTS]);
        return Ok(Statement::DropView { name: parser.parse_identifier()?, must_exist });
    }
    let answer = match parser.parse_one_of_keywords(&[Keyword::DESCRIBE, Keyword::DESC, Keyword::EXPLAIN]) {
        Some(Keyword::EXPLAIN) => QueryMode::Explain,
        Some(_) => QueryMode::Describe,
        None => QueryMode::Rows,
    };
    let summarizes = parser.peek_token_ref().to_string().eq_ignore_ascii_case("SUMMARIZE");
    if summarizes {
        parser.advance_token();
    }
    let query = match (summarizes || answer == QueryMode::Describe) && !starts_query(parser) {
        true => table_as_query(parser)?,
        false => query(parser)?,
    };
    Ok(Statement::Question(QueryStatement { query, summarizes, answer, at }))
}

fn create_view(parser: &mut Parser, at: Position) -> Result<Statement> {
    let replaces = parser.parse_keywords(&[Keyword::OR, Keyword::REPLACE]);
    // Every view ends with its file.
    let is_temporary = parser.parse_one_of_keywords(&[Keyword::TEMP, Keyword::TEMPORARY]).is_some();
    let is_table = is_temporary && parser.parse_keyword(Keyword::TABLE);
    if !is_table && !parser.parse_keyword(Keyword::VIEW) {
        let advice = "CREATE VIEW or CREATE TEMPORARY TABLE names a query, --table names files, and -o writes a result";
        return Err(refuse(at, format!("CREATE {} is not supported: {advice}", parser.peek_token_ref())));
    }
    let if_known = match parser.parse_keywords(&[Keyword::IF, Keyword::NOT, Keyword::EXISTS]) {
        true => IfKnown::Keep,
        false if replaces => IfKnown::Replace,
        false => IfKnown::Refuse,
    };
    let name = parser.parse_identifier()?;
    let columns = parser.parse_parenthesized_column_list(IsOptional::Optional, false)?;
    parser.expect_keyword_is(Keyword::AS)?;
    Ok(Statement::CreateView(ViewDefinition { name, columns, query: query(parser)?, if_known, is_table }))
}

fn starts_query(parser: &Parser) -> bool {
    parser.peek_token_ref().token == Token::LParen
        || parser
            .peek_one_of_keywords(&[Keyword::SELECT, Keyword::WITH, Keyword::VALUES, Keyword::FROM])
            .is_some()
}

fn query(parser: &mut Parser) -> Result<Box<Query>> {
    if starts_query(parser) {
        return Ok(parser.parse_query()?);
    }
    let advice = match parser.peek_one_of_keywords(&[Keyword::SET, Keyword::USE, Keyword::INSERT]) {
        Some(Keyword::SET) => "give a setting with -D KEY=VALUE, and a value with --param NAME=VALUE",
        Some(Keyword::USE) => "--tables names the folder that holds the tables",
        Some(_) => "-o writes the result of a SELECT to a folder",
        None => "a statement starts with SELECT, WITH, VALUES, EXPLAIN, DESCRIBE, SUMMARIZE or CREATE VIEW",
    };
    let first = parser.peek_token_ref();
    Err(refuse(first.span.start, format!("{first} is not supported: {advice}")))
}

/// `DESCRIBE t` is `DESCRIBE SELECT * FROM t`.
fn table_as_query(parser: &mut Parser) -> Result<Box<Query>, ParserError> {
    let table = parser.parse_table_factor()?;
    let mut query = Parser::new(&SQLiteDialect {}).try_with_sql("SELECT * FROM t")?.parse_query()?;
    if let SetExpr::Select(select) = &mut *query.body {
        select.from[0].relation = table;
    }
    Ok(query)
}
