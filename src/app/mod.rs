pub struct Tour; impl Tour { pub fn new(_:Option<&std::path::Path>,_:Option<u32>)->anyhow::Result<Self>{todo!()} pub fn first(&self)->anyhow::Result<crate::engine::Opening>{todo!()} }
pub struct Launch{pub opening:crate::engine::Opening,pub gpu:crate::gpu::Options,pub queues:crate::engine::QueueMode,pub size:Option<glam::UVec2>,pub fullscreen:bool,pub monitor:Option<usize>,pub present_mode:crate::gpu::PresentMode,pub frames:Option<u64>,pub report:Option<std::path::PathBuf>,pub tour:Option<Tour>,pub target_fps:Option<f64>}
pub fn run(_:Launch)->anyhow::Result<()>{todo!()}
