//! The messages of Hadoop's `.proto` files, with only the fields that are used. Each names its original.
//!
//! A message that is only handed on, such as a token, is kept as its bytes.

use prost::Message;

/// The answer to most calls, whose one field is the result.
#[derive(Message)]
#[prost(skip_debug)]
pub struct Answer<T: Message + Default> {
    #[prost(message, optional, tag = "1")]
    pub result: Option<T>,
}

/// `RpcRequestHeaderProto`
#[derive(Clone, Message)]
pub struct CallHeader {
    #[prost(int32, required, tag = "1")]
    pub kind: i32,
    #[prost(int32, required, tag = "2")]
    pub operation: i32,
    #[prost(sint32, required, tag = "3")]
    pub call_id: i32,
    #[prost(bytes, required, tag = "4")]
    pub client_id: Vec<u8>,
    #[prost(sint32, required, tag = "5")]
    pub retry_count: i32,
}

/// `RpcResponseHeaderProto`
#[derive(Clone, Message)]
pub struct AnswerHeader {
    #[prost(int32, required, tag = "2")]
    pub status: i32,
    #[prost(string, required, tag = "4")]
    pub exception_class: String,
    #[prost(string, required, tag = "5")]
    pub error_message: String,
}

/// `RequestHeaderProto`
#[derive(Clone, Message)]
pub struct Method {
    #[prost(string, required, tag = "1")]
    pub name: String,
    #[prost(string, required, tag = "2")]
    pub protocol: String,
    #[prost(uint64, required, tag = "3")]
    pub protocol_version: u64,
}

/// `IpcConnectionContextProto`
#[derive(Clone, Message)]
pub struct Greeting {
    #[prost(message, required, tag = "2")]
    pub user: User,
    #[prost(string, required, tag = "3")]
    pub protocol: String,
}

/// `UserInformationProto`
#[derive(Clone, Message)]
pub struct User {
    #[prost(string, required, tag = "1")]
    pub effective: String,
}

/// `ExtendedBlockProto`
#[derive(Clone, Message)]
pub struct BlockId {
    #[prost(string, required, tag = "1")]
    pub pool: String,
    #[prost(uint64, required, tag = "2")]
    pub id: u64,
    #[prost(uint64, required, tag = "3")]
    pub generation: u64,
    #[prost(uint64, required, tag = "4")]
    pub len: u64,
}

/// `DatanodeIDProto`
#[derive(Clone, Message)]
pub struct DataNodeId {
    #[prost(string, required, tag = "1")]
    pub ip: String,
    #[prost(string, required, tag = "2")]
    pub host: String,
    #[prost(string, required, tag = "3")]
    pub uuid: String,
    #[prost(uint32, required, tag = "4")]
    pub port: u32,
    #[prost(uint32, required, tag = "5")]
    pub info_port: u32,
    #[prost(uint32, required, tag = "6")]
    pub ipc_port: u32,
}

/// `DatanodeInfoProto`
#[derive(Clone, Message)]
pub struct DataNode {
    #[prost(message, required, tag = "1")]
    pub id: DataNodeId,
    #[prost(string, optional, tag = "8")]
    pub rack: Option<String>,
}

/// `LocatedBlockProto`
#[derive(Clone, Message)]
pub struct LocatedBlock {
    #[prost(message, required, tag = "1")]
    pub id: BlockId,
    #[prost(uint64, required, tag = "2")]
    pub offset: u64,
    #[prost(message, repeated, tag = "3")]
    pub nodes: Vec<DataNode>,
    #[prost(bytes, required, tag = "5")]
    pub token: Vec<u8>,
    #[prost(int32, repeated, packed = "false", tag = "7")]
    pub storage_types: Vec<i32>,
    #[prost(string, repeated, tag = "8")]
    pub storage_ids: Vec<String>,
}

/// `LocatedBlocksProto`
#[derive(Clone, Message)]
pub struct LocatedBlocks {
    #[prost(message, repeated, tag = "2")]
    pub blocks: Vec<LocatedBlock>,
    #[prost(bool, required, tag = "5")]
    pub is_last_block_complete: bool,
}

/// `HdfsFileStatusProto`
#[derive(Clone, Message)]
pub struct FileStatus {
    #[prost(uint64, required, tag = "11")]
    pub block_bytes: u64,
    #[prost(uint64, required, tag = "13")]
    pub file_id: u64,
    #[prost(bytes, optional, tag = "15")]
    pub encryption: Option<Vec<u8>>,
    #[prost(bytes, optional, tag = "17")]
    pub erasure_coding: Option<Vec<u8>>,
    #[prost(uint32, required, tag = "18")]
    pub flags: u32,
}

/// `FsServerDefaultsProto`
#[derive(Clone, Message)]
pub struct Defaults {
    #[prost(uint64, required, tag = "1")]
    pub block_bytes: u64,
    #[prost(uint32, required, tag = "2")]
    pub chunk_bytes: u32,
    #[prost(uint32, required, tag = "4")]
    pub replication: u32,
    #[prost(bool, required, tag = "6")]
    pub encrypts_transfers: bool,
}

/// `FsPermissionProto`
#[derive(Clone, Message)]
pub struct Permission {
    #[prost(uint32, required, tag = "1")]
    pub bits: u32,
}

/// `GetFileInfoRequestProto`
#[derive(Clone, Message)]
pub struct GetFileInfo {
    #[prost(string, required, tag = "1")]
    pub path: String,
}

/// `GetBlockLocationsRequestProto`
#[derive(Clone, Message)]
pub struct GetBlockLocations {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(uint64, required, tag = "2")]
    pub offset: u64,
    #[prost(uint64, required, tag = "3")]
    pub len: u64,
}

/// `CreateRequestProto`
#[derive(Clone, Message)]
pub struct Create {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(message, required, tag = "2")]
    pub masked: Permission,
    #[prost(string, required, tag = "3")]
    pub client: String,
    #[prost(uint32, required, tag = "4")]
    pub flags: u32,
    #[prost(bool, required, tag = "5")]
    pub create_parent: bool,
    #[prost(uint32, required, tag = "6")]
    pub replication: u32,
    #[prost(uint64, required, tag = "7")]
    pub block_bytes: u64,
    #[prost(message, required, tag = "9")]
    pub unmasked: Permission,
}

/// `AppendRequestProto`
#[derive(Clone, Message)]
pub struct Append {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub client: String,
}

/// `AppendResponseProto`
#[derive(Clone, Message)]
pub struct Appended {
    #[prost(message, optional, tag = "1")]
    pub last: Option<LocatedBlock>,
    #[prost(message, required, tag = "2")]
    pub status: FileStatus,
}

/// `AddBlockRequestProto`
#[derive(Clone, Message)]
pub struct AddBlock {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub client: String,
    #[prost(message, optional, tag = "3")]
    pub previous: Option<BlockId>,
    #[prost(message, repeated, tag = "4")]
    pub excluded: Vec<DataNode>,
    #[prost(uint64, required, tag = "5")]
    pub file_id: u64,
    #[prost(string, repeated, tag = "6")]
    pub favoured: Vec<String>,
}

/// `AbandonBlockRequestProto`
#[derive(Clone, Message)]
pub struct AbandonBlock {
    #[prost(message, required, tag = "1")]
    pub block: BlockId,
    #[prost(string, required, tag = "2")]
    pub path: String,
    #[prost(string, required, tag = "3")]
    pub client: String,
    #[prost(uint64, required, tag = "4")]
    pub file_id: u64,
}

/// `UpdateBlockForPipelineRequestProto`
#[derive(Clone, Message)]
pub struct UpdateBlock {
    #[prost(message, required, tag = "1")]
    pub block: BlockId,
    #[prost(string, required, tag = "2")]
    pub client: String,
}

/// `UpdatePipelineRequestProto`
#[derive(Clone, Message)]
pub struct UpdatePipeline {
    #[prost(string, required, tag = "1")]
    pub client: String,
    #[prost(message, required, tag = "2")]
    pub old: BlockId,
    #[prost(message, required, tag = "3")]
    pub new: BlockId,
    #[prost(message, repeated, tag = "4")]
    pub nodes: Vec<DataNodeId>,
    #[prost(string, repeated, tag = "5")]
    pub storage_ids: Vec<String>,
}

/// `CompleteRequestProto`
#[derive(Clone, Message)]
pub struct Complete {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub client: String,
    #[prost(message, optional, tag = "3")]
    pub last: Option<BlockId>,
    #[prost(uint64, required, tag = "4")]
    pub file_id: u64,
}

/// `RenewLeaseRequestProto`
#[derive(Clone, Message)]
pub struct RenewLease {
    #[prost(string, required, tag = "1")]
    pub client: String,
}

/// `BaseHeaderProto`
#[derive(Clone, Message)]
pub struct BlockAccess {
    #[prost(message, required, tag = "1")]
    pub block: BlockId,
    #[prost(bytes, required, tag = "2")]
    pub token: Vec<u8>,
}

/// `ClientOperationHeaderProto`
#[derive(Clone, Message)]
pub struct OperationHeader {
    #[prost(message, required, tag = "1")]
    pub access: BlockAccess,
    #[prost(string, required, tag = "2")]
    pub client: String,
}

/// `ChecksumProto`
#[derive(Clone, Message)]
pub struct Checksum {
    #[prost(int32, required, tag = "1")]
    pub kind: i32,
    #[prost(uint32, required, tag = "2")]
    pub chunk_bytes: u32,
}

/// `OpWriteBlockProto`
#[derive(Clone, Message)]
pub struct WriteBlock {
    #[prost(message, required, tag = "1")]
    pub header: OperationHeader,
    #[prost(message, repeated, tag = "2")]
    pub targets: Vec<DataNode>,
    #[prost(int32, required, tag = "4")]
    pub stage: i32,
    #[prost(uint32, required, tag = "5")]
    pub pipeline_size: u32,
    #[prost(uint64, required, tag = "6")]
    pub least_received: u64,
    #[prost(uint64, required, tag = "7")]
    pub most_received: u64,
    #[prost(uint64, required, tag = "8")]
    pub new_generation: u64,
    #[prost(message, required, tag = "9")]
    pub checksum: Checksum,
    #[prost(int32, optional, tag = "11")]
    pub storage_type: Option<i32>,
    #[prost(int32, repeated, packed = "false", tag = "12")]
    pub target_storage_types: Vec<i32>,
    #[prost(string, optional, tag = "16")]
    pub storage_id: Option<String>,
    #[prost(string, repeated, tag = "17")]
    pub target_storage_ids: Vec<String>,
}

/// `BlockOpResponseProto`
#[derive(Clone, Message)]
pub struct WriteAnswer {
    #[prost(int32, required, tag = "1")]
    pub status: i32,
    #[prost(string, required, tag = "2")]
    pub first_bad_link: String,
}

/// `PacketHeaderProto`
#[derive(Clone, Message)]
pub struct PacketHeader {
    #[prost(sfixed64, required, tag = "1")]
    pub offset: i64,
    #[prost(sfixed64, required, tag = "2")]
    pub number: i64,
    #[prost(bool, required, tag = "3")]
    pub is_last: bool,
    #[prost(sfixed32, required, tag = "4")]
    pub len: i32,
}

/// `PipelineAckProto`
#[derive(Clone, Message)]
pub struct Ack {
    #[prost(sint64, required, tag = "1")]
    pub number: i64,
    #[prost(int32, repeated, packed = "false", tag = "2")]
    pub statuses: Vec<i32>,
}

impl DataNode {
    /// Where it takes blocks, which is also its name in other nodes' complaints.
    pub fn address(&self) -> String {
        format!("{}:{}", self.id.ip, self.id.port)
    }
}
