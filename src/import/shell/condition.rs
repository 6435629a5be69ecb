//! Decides `test`, `[[ ]]` and patterns where their operands are known. `None` means not known.

use brush_parser::ast::ExtendedTestExpr;

use super::Shell;
use crate::import::holes::{is_fixed, is_hole};

impl Shell<'_, '_> {
    pub(super) fn test(&self, words: &[String]) -> Option<bool> {
        for (connective, decides) in [("-o", true), ("-a", false)] {
            if words.len() > 3 && words.iter().any(|word| word == connective) {
                let parts = words.split(|word| word == connective).map(|part| self.test(part));
                return parts.reduce(|left, right| connect(left, right, decides))?;
            }
        }
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let (negates, words) = match words.as_slice() {
            ["!", rest @ ..] if !rest.is_empty() => (true, rest),
            all => (false, all),
        };
        let outcome = match *words {
            [] => Some(false),
            [text] => self.unary("-n", text),
            [operator, operand] => self.unary(operator, operand),
            [left, operator, right] => binary(left, operator, right),
            _ => None,
        };
        outcome.map(|outcome| outcome != negates)
    }

    pub(super) fn extended_test(&mut self, test: &ExtendedTestExpr) -> Option<bool> {
        match test {
            ExtendedTestExpr::And(left, right) => {
                connect(self.extended_test(left), self.extended_test(right), false)
            }
            ExtendedTestExpr::Or(left, right) => {
                connect(self.extended_test(left), self.extended_test(right), true)
            }
            ExtendedTestExpr::Not(inner) => self.extended_test(inner).map(|outcome| !outcome),
            ExtendedTestExpr::Parenthesized(inner) => self.extended_test(inner),
            ExtendedTestExpr::UnaryTest(operator, operand) => {
                let operand = self.one_word(&operand.value);
                self.unary(&operator.to_string(), &operand)
            }
            ExtendedTestExpr::BinaryTest(operator, left, right) => {
                let [left, right] = [left, right].map(|word| self.one_word(&word.value));
                match operator.to_string().as_str() {
                    "==" | "=" => matches(&left, &right),
                    "!=" => matches(&left, &right).map(|outcome| !outcome),
                    operator => binary(&left, operator, &right),
                }
            }
        }
    }

    fn unary(&self, operator: &str, operand: &str) -> Option<bool> {
        let is_known = operand.is_empty() || !operand.chars().all(is_hole);
        match operator {
            "-n" => is_known.then_some(!operand.is_empty()),
            "-z" => is_known.then_some(operand.is_empty()),
            // A file that is absent here may well exist where the script runs.
            "-e" | "-r" | "-x" => self.state.folder.join(operand).exists().then_some(true),
            "-f" => self.state.folder.join(operand).is_file().then_some(true),
            _ => None,
        }
    }
}

/// `or` if one operand that is true `decides` it, and otherwise `and`.
fn connect(left: Option<bool>, right: Option<bool>, decides: bool) -> Option<bool> {
    if left == Some(decides) || right == Some(decides) { Some(decides) } else { left.and(right) }
}

fn binary(left: &str, operator: &str, right: &str) -> Option<bool> {
    if let "=" | "==" | "!=" = operator {
        let is_known = left == right || is_fixed(left) && is_fixed(right);
        return is_known.then_some((left == right) != (operator == "!="));
    }
    let order = left.trim().parse::<i64>().ok()?.cmp(&right.trim().parse().ok()?);
    Some(match operator {
        "-eq" => order.is_eq(),
        "-ne" => order.is_ne(),
        "-lt" => order.is_lt(),
        "-le" => order.is_le(),
        "-gt" => order.is_gt(),
        "-ge" => order.is_ge(),
        _ => return None,
    })
}

/// Whether a text matches a shell pattern.
pub fn matches(text: &str, pattern: &str) -> Option<bool> {
    if pattern == "*" || pattern == text {
        return Some(true);
    }
    let pattern =
        glob::Pattern::new(pattern).ok().filter(|_| is_fixed(pattern) && is_fixed(text))?;
    Some(pattern.matches(text))
}
