//! As much of ONNX's schema as a small model needs. The tags are those of `onnx.proto`.

use prost::Message;

macro_rules! messages {
    ($($name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Message)]
        struct $name { $($(#[$field_meta])* $field: $type,)* }
    )*};
}

messages! {
    Model {
        #[prost(int64, tag = "1")] ir_version: i64,
        #[prost(message, tag = "7")] graph: Option<Graph>,
        #[prost(message, tag = "8")] opset: Option<Opset>,
    }
    Opset {
        #[prost(int64, tag = "2")] version: i64,
    }
    Graph {
        #[prost(message, repeated, tag = "1")] nodes: Vec<Node>,
        #[prost(message, tag = "11")] input: Option<Value>,
        #[prost(message, tag = "12")] output: Option<Value>,
    }
    Node {
        #[prost(string, repeated, tag = "1")] inputs: Vec<String>,
        #[prost(string, tag = "2")] output: String,
        #[prost(string, tag = "4")] operator: String,
    }
    Value {
        #[prost(string, tag = "1")] name: String,
        #[prost(message, tag = "2")] kind: Option<Kind>,
    }
    Kind {
        #[prost(message, tag = "1")] tensor: Option<Tensor>,
    }
    Tensor {
        #[prost(int32, tag = "1")] element: i32,
        #[prost(message, tag = "2")] shape: Option<Shape>,
    }
    Shape {
        #[prost(message, repeated, tag = "1")] extents: Vec<Extent>,
    }
    Extent {
        #[prost(int64, optional, tag = "1")] fixed: Option<i64>,
    }
}

/// `y = operator(x + x)`, where `x` has any number of rows of three floats.
pub fn model(operator: &str) -> Vec<u8> {
    const FLOAT: i32 = 1;
    let value = |name: &str| {
        let shape = Shape { extents: vec![Extent { fixed: None }, Extent { fixed: Some(3) }] };
        let tensor = Tensor { element: FLOAT, shape: Some(shape) };
        Some(Value { name: name.into(), kind: Some(Kind { tensor: Some(tensor) }) })
    };
    let nodes = vec![
        Node { inputs: vec!["x".into(), "x".into()], output: "sum".into(), operator: "Add".into() },
        Node { inputs: vec!["sum".into()], output: "y".into(), operator: operator.into() },
    ];
    let graph = Graph { nodes, input: value("x"), output: value("y") };
    Model { ir_version: 8, graph: Some(graph), opset: Some(Opset { version: 17 }) }.encode_to_vec()
}
