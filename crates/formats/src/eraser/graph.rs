//! An eraser as a sequence of ONNX operators that need no attributes. Its `serde` form is a file of the export.

use std::collections::BTreeMap;

use recuse_core::erasure::{Eraser, Projection, Residual, Step};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Activation, Layer, Matrix, Mlp};
use serde::Serialize;

pub const INPUT: &str = "vectors";
pub const OUTPUT: &str = "erased";

#[derive(Clone, Copy, Serialize, strum::Display)]
pub enum Operator {
    Add,
    Div,
    Identity,
    MatMul,
    Max,
    Mul,
    Relu,
    Sigmoid,
    Sin,
    Sqrt,
    Sub,
}

#[derive(Serialize)]
pub struct Node {
    pub operator: Operator,
    pub inputs: Vec<String>,
    pub output: String,
}

#[derive(Serialize)]
pub struct Constant {
    pub shape: [usize; 2],
    /// Row by row.
    pub values: Vec<f32>,
}

/// From `[n, dimensions]` floats to the same.
#[derive(Serialize)]
pub struct Graph {
    pub dimensions: usize,
    pub constants: BTreeMap<String, Constant>,
    /// Each comes after those that it reads.
    pub nodes: Vec<Node>,
}

impl Graph {
    pub fn of(eraser: &Eraser, dimensions: usize) -> Result<Self> {
        let mut graph = Self { dimensions, constants: BTreeMap::new(), nodes: Vec::new() };
        let mut vectors = INPUT.to_owned();
        for step in &eraser.steps {
            vectors = graph.step(&vectors, step)?;
        }
        graph.nodes.push(Node { operator: Operator::Identity, inputs: vec![vectors], output: OUTPUT.into() });
        Ok(graph)
    }

    fn step(&mut self, vectors: &str, step: &Step) -> Result<String> {
        match step {
            Step::Projection(projection) => Ok(self.projection(vectors, projection)),
            Step::Network(network) => Ok(self.residual(vectors, network)),
            Step::UnitLength => Ok(self.unit_length(vectors)),
            Step::Noise(_) => Err(Code::InvalidParameter.because(
                "a `dp` module cannot be exported: its secret would leave, and whoever holds that can subtract the \
                 noise. Use POST /v1/erase, or another method",
            )),
        }
    }

    fn residual(&mut self, vectors: &str, Residual(branches): &Residual) -> String {
        let mut sum = vectors.to_owned();
        for branch in branches {
            let shifts = self.mlp(vectors, branch);
            sum = self.node(Operator::Add, [&sum, &shifts]);
        }
        sum
    }

    fn mlp(&mut self, vectors: &str, network: &Mlp) -> String {
        let hidden = self.linear(vectors, &network.hidden);
        let active = match network.activation {
            Activation::Identity => hidden,
            Activation::Relu => self.node(Operator::Relu, [&hidden]),
            Activation::Sine => self.node(Operator::Sin, [&hidden]),
            Activation::Silu => {
                let gate = self.node(Operator::Sigmoid, [&hidden]);
                self.node(Operator::Mul, [&hidden, &gate])
            }
        };
        self.linear(&active, &network.output)
    }

    fn linear(&mut self, vectors: &str, layer: &Layer) -> String {
        let products = self.with(Operator::MatMul, vectors, layer.weight().transposed());
        self.with(Operator::Add, &products, layer.bias().clone())
    }

    fn unit_length(&mut self, vectors: &str) -> String {
        let squares = self.node(Operator::Mul, [vectors, vectors]);
        let sums = self.with(Operator::MatMul, &squares, Matrix::new(self.dimensions, 1, vec![1.0; self.dimensions]));
        let lengths = self.node(Operator::Sqrt, [&sums]);
        let divisors = self.with(Operator::Max, &lengths, Matrix::new(1, 1, vec![f32::MIN_POSITIVE]));
        self.node(Operator::Div, [vectors, &divisors])
    }

    fn projection(&mut self, vectors: &str, projection: &Projection) -> String {
        if projection.proj_right.rows() == 0 {
            return vectors.to_owned();
        }
        let centred = self.with(Operator::Sub, vectors, projection.mean.clone());
        let amounts = self.with(Operator::MatMul, &centred, projection.proj_right.transposed());
        let corrections = self.with(Operator::MatMul, &amounts, projection.proj_left.clone());
        self.node(Operator::Sub, [vectors, &corrections])
    }

    /// An operator whose second input is a constant.
    fn with(&mut self, operator: Operator, input: &str, constant: Matrix) -> String {
        let name = format!("constant_{}", self.constants.len());
        let shape = [constant.rows(), constant.dim()];
        self.constants.insert(name.clone(), Constant { shape, values: constant.into_values() });
        self.node(operator, [input, &name])
    }

    /// Returns the name of its output.
    fn node<const N: usize>(&mut self, operator: Operator, inputs: [&str; N]) -> String {
        let output = format!("step_{}", self.nodes.len());
        self.nodes.push(Node { operator, inputs: inputs.map(String::from).to_vec(), output: output.clone() });
        output
    }
}
