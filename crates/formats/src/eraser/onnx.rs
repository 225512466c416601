//! A graph as an ONNX file. The messages are those of `onnx.proto`, with only the fields that are written.

use prost::Message;

use super::graph::{Constant, Graph, INPUT, Node, OUTPUT};

/// Those of ONNX 1.8, from 2020, which every runtime in use can read.
const IR_VERSION: i64 = 7;
const OPSET_VERSION: i64 = 13;
/// `TensorProto.DataType.FLOAT`.
const FLOAT: i32 = 1;

pub fn encode(graph: &Graph) -> Vec<u8> {
    let graph = GraphProto {
        name: "eraser".into(),
        node: graph.nodes.iter().map(node).collect(),
        initializer: graph.constants.iter().map(initializer).collect(),
        input: vec![batch(INPUT, graph.dimensions)],
        output: vec![batch(OUTPUT, graph.dimensions)],
    };
    let opset_import = vec![OperatorSetIdProto { version: OPSET_VERSION }];
    ModelProto { ir_version: IR_VERSION, producer_name: "recuse".into(), graph: Some(graph), opset_import }
        .encode_to_vec()
}

fn node(node: &Node) -> NodeProto {
    NodeProto { input: node.inputs.clone(), output: vec![node.output.clone()], op_type: node.operator.to_string() }
}

fn initializer((name, constant): (&String, &Constant)) -> TensorProto {
    TensorProto {
        dims: constant.shape.map(|length| length as i64).to_vec(),
        data_type: FLOAT,
        float_data: constant.values.clone(),
        name: name.clone(),
    }
}

/// Any number of rows of floats.
fn batch(name: &str, dimensions: usize) -> ValueInfoProto {
    let rows = Dimension { dim_value: None, dim_param: Some("n".into()) };
    let columns = Dimension { dim_value: Some(dimensions as i64), dim_param: None };
    let tensor = TensorTypeProto { elem_type: FLOAT, shape: Some(TensorShapeProto { dim: vec![rows, columns] }) };
    ValueInfoProto { name: name.into(), r#type: Some(TypeProto { tensor_type: Some(tensor) }) }
}

#[derive(Message)]
struct ModelProto {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(string, tag = "2")]
    producer_name: String,
    #[prost(message, optional, tag = "7")]
    graph: Option<GraphProto>,
    #[prost(message, repeated, tag = "8")]
    opset_import: Vec<OperatorSetIdProto>,
}

#[derive(Message)]
struct OperatorSetIdProto {
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Message)]
struct GraphProto {
    #[prost(message, repeated, tag = "1")]
    node: Vec<NodeProto>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    initializer: Vec<TensorProto>,
    #[prost(message, repeated, tag = "11")]
    input: Vec<ValueInfoProto>,
    #[prost(message, repeated, tag = "12")]
    output: Vec<ValueInfoProto>,
}

#[derive(Message)]
struct NodeProto {
    #[prost(string, repeated, tag = "1")]
    input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    output: Vec<String>,
    #[prost(string, tag = "4")]
    op_type: String,
}

#[derive(Message)]
struct TensorProto {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(float, repeated, tag = "4")]
    float_data: Vec<f32>,
    #[prost(string, tag = "8")]
    name: String,
}

#[derive(Message)]
struct ValueInfoProto {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, optional, tag = "2")]
    r#type: Option<TypeProto>,
}

#[derive(Message)]
struct TypeProto {
    #[prost(message, optional, tag = "1")]
    tensor_type: Option<TensorTypeProto>,
}

#[derive(Message)]
struct TensorTypeProto {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, optional, tag = "2")]
    shape: Option<TensorShapeProto>,
}

#[derive(Message)]
struct TensorShapeProto {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    dim_param: Option<String>,
}
