//! Works out `$(( ))` where its operands are known.

use std::rc::Rc;

use brush_parser::ast::{
    ArithmeticExpr as Expr, ArithmeticTarget, BinaryOperator, UnaryAssignmentOperator,
    UnaryOperator,
};

use super::Shell;
use super::syntax::is_shallow;
use crate::import::holes::Variable;

/// An expression is parsed and worked out by recursion, once for each operator.
const LONGEST: usize = 200;

impl Shell<'_, '_> {
    pub(super) fn arithmetic(&mut self, text: &str) -> Option<i64> {
        let expanded = self.document(text);
        let is_small = expanded.len() <= LONGEST && is_shallow(&expanded) && self.spend(1);
        self.value_of(&is_small.then(|| brush_parser::arithmetic::parse(&expanded).ok())??)
    }

    fn value_of(&mut self, expression: &Expr) -> Option<i64> {
        match expression {
            Expr::Literal(number) => Some(*number),
            Expr::Reference(target) => self.number_in(target),
            Expr::UnaryOp(operator, operand) => {
                let operand = self.value_of(operand)?;
                match operator {
                    UnaryOperator::UnaryPlus => Some(operand),
                    UnaryOperator::UnaryMinus => operand.checked_neg(),
                    UnaryOperator::BitwiseNot => Some(!operand),
                    UnaryOperator::LogicalNot => Some((operand == 0).into()),
                }
            }
            Expr::BinaryOp(operator, left, right) => {
                apply(*operator, self.value_of(left)?, self.value_of(right)?)
            }
            Expr::Conditional(condition, then, otherwise) => {
                let chosen = if self.value_of(condition)? != 0 { then } else { otherwise };
                self.value_of(chosen)
            }
            Expr::Assignment(target, value) => {
                let value = self.value_of(value);
                self.store(target, value)
            }
            Expr::BinaryAssignment(operator, target, operand) => {
                let operands = self.number_in(target).zip(self.value_of(operand));
                self.store(target, operands.and_then(|(left, right)| apply(*operator, left, right)))
            }
            Expr::UnaryAssignment(operator, target) => {
                use UnaryAssignmentOperator::{PostfixIncrement, PrefixDecrement, PrefixIncrement};
                let step =
                    if matches!(operator, PrefixIncrement | PostfixIncrement) { 1 } else { -1 };
                let before = self.number_in(target);
                let after = self.store(target, before.and_then(|it| it.checked_add(step)));
                if matches!(operator, PrefixIncrement | PrefixDecrement) { after } else { before }
            }
        }
    }

    fn number_in(&self, target: &ArithmeticTarget) -> Option<i64> {
        let ArithmeticTarget::Variable(name) = target else { return None };
        self.state.variables.get(name)?.first()?.trim().parse().ok()
    }

    fn store(&mut self, target: &ArithmeticTarget, value: Option<i64>) -> Option<i64> {
        if let ArithmeticTarget::Variable(name) = target {
            let text = value.map_or_else(|| self.computed(name), |value| value.to_string());
            self.estate.holes.christen(&text, name);
            self.state.variables.insert(name.clone(), Rc::new(vec![text]));
        }
        value
    }

    /// A variable for the value of `what`, which only a run could tell.
    pub(super) fn computed(&mut self, what: &str) -> String {
        let variable = Variable::doubtful("was worked out at run time", &self.at);
        self.estate.holes.variable(&format!("{} {what}", self.at), "", variable)
    }
}

fn apply(operator: BinaryOperator, left: i64, right: i64) -> Option<i64> {
    let truth = |outcome: bool| Some(i64::from(outcome));
    match operator {
        BinaryOperator::Add => left.checked_add(right),
        BinaryOperator::Subtract => left.checked_sub(right),
        BinaryOperator::Multiply => left.checked_mul(right),
        BinaryOperator::Divide => left.checked_div(right),
        BinaryOperator::Modulo => left.checked_rem(right),
        BinaryOperator::Power => left.checked_pow(right.try_into().ok()?),
        BinaryOperator::ShiftLeft => left.checked_shl(right.try_into().ok()?),
        BinaryOperator::ShiftRight => left.checked_shr(right.try_into().ok()?),
        BinaryOperator::BitwiseAnd => Some(left & right),
        BinaryOperator::BitwiseOr => Some(left | right),
        BinaryOperator::BitwiseXor => Some(left ^ right),
        BinaryOperator::Comma => Some(right),
        BinaryOperator::LessThan => truth(left < right),
        BinaryOperator::LessThanOrEqualTo => truth(left <= right),
        BinaryOperator::GreaterThan => truth(left > right),
        BinaryOperator::GreaterThanOrEqualTo => truth(left >= right),
        BinaryOperator::Equals => truth(left == right),
        BinaryOperator::NotEquals => truth(left != right),
        BinaryOperator::LogicalAnd => truth(left != 0 && right != 0),
        BinaryOperator::LogicalOr => truth(left != 0 || right != 0),
    }
}
