//! The resources that a kernel reads and writes,
//! matched to its shader's declarations by name and kind.

use std::sync::Arc;

use ash::vk;

use super::buffer::{Buffer, OwnedBuffer};
use super::image::{Image, OwnedImage};
use super::shader::Binding;

/// The largest uniform buffer range that every device allows.
pub const MAX_UNIFORM_BYTES: usize = 16 << 10;
/// For one kernel. lavapipe 22.3 corrupts its own memory when it inlines values from a fourth.
pub const MAX_UNIFORM_BUFFERS: usize = 3;
/// The strictest alignment that any device may ask of a descriptor's offset.
pub const BUFFER_SLICE_ALIGNMENT: usize = 256;

/// A byte range of a buffer, which can be bound in place of the whole.
#[derive(Clone)]
pub struct BufferSlice {
    pub(super) buffer: Arc<OwnedBuffer>,
    pub(super) offset: u64,
    pub(super) bytes: u64,
}

impl<T> Buffer<T> {
    /// `offset` and `bytes` count bytes. The offset is a multiple of [`BUFFER_SLICE_ALIGNMENT`].
    pub fn slice(&self, offset: usize, bytes: usize) -> BufferSlice {
        assert!(offset.is_multiple_of(BUFFER_SLICE_ALIGNMENT));
        assert!(bytes > 0 && (offset + bytes) as u64 <= self.owned.bytes);
        BufferSlice {
            buffer: self.owned.clone(),
            offset: offset as u64,
            bytes: bytes as u64,
        }
    }
}

#[derive(Clone)]
pub(super) enum Handle {
    Buffer(BufferSlice),
    Image(Arc<OwnedImage>),
    Sampler,
}

/// A buffer or an image, with its element type erased. It keeps the object alive.
#[derive(Clone)]
pub struct Resource(pub(super) Handle);

impl Resource {
    /// Whether the resource can fill a binding. The error says why it cannot.
    pub(super) fn check(&self, binding: &Binding) -> Result<(), String> {
        use vk::DescriptorType as Type;
        match (&self.0, binding.ty) {
            (Handle::Buffer(slice), Type::UNIFORM_BUFFER)
                if slice.bytes > MAX_UNIFORM_BYTES as u64 =>
            {
                Err(format!("{} bytes are too many for a uniform", slice.bytes))
            }
            (Handle::Buffer(slice), Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER) => {
                if slice.bytes < binding.min_bytes {
                    let needed = binding.min_bytes;
                    return Err(format!("it has {} bytes of {needed}", slice.bytes));
                }
                Ok(())
            }
            (Handle::Image(image), Type::STORAGE_IMAGE | Type::SAMPLED_IMAGE) => {
                if image.is_volume != binding.is_volume {
                    return Err("the shader declares another number of dimensions".into());
                }
                Ok(())
            }
            (Handle::Sampler, Type::SAMPLER) => Ok(()),
            (_, wanted) => Err(format!("the shader declares a {wanted:?}")),
        }
    }
}

/// Something that can fill one binding.
pub trait Bind {
    fn resource(&self) -> Resource;
}

impl<T> Bind for Buffer<T> {
    fn resource(&self) -> Resource {
        self.slice(0, self.owned.bytes as usize).resource()
    }
}

impl Bind for BufferSlice {
    fn resource(&self) -> Resource {
        Resource(Handle::Buffer(self.clone()))
    }
}

impl Bind for Image {
    fn resource(&self) -> Resource {
        Resource(Handle::Image(self.0.clone()))
    }
}

impl Bind for Resource {
    fn resource(&self) -> Resource {
        self.clone()
    }
}

impl<T: Bind + ?Sized> Bind for &T {
    fn resource(&self) -> Resource {
        (**self).resource()
    }
}

/// Resources under their names in a shader. Declare a set of them with [`bindings!`].
pub trait Bindings {
    fn find(&self, name: &str) -> Option<Resource>;
}

/// One resource, for a name that differs from dispatch to dispatch.
impl<T: Bind> Bindings for (&str, T) {
    fn find(&self, name: &str) -> Option<Resource> {
        (self.0 == name).then(|| self.1.resource())
    }
}

impl<T: Bindings> Bindings for Option<T> {
    fn find(&self, name: &str) -> Option<Resource> {
        self.as_ref()?.find(name)
    }
}

impl<T: Bindings> Bindings for Vec<T> {
    fn find(&self, name: &str) -> Option<Resource> {
        self.iter().find_map(|set| set.find(name))
    }
}

/// Declares a struct of resources, each bound to the shader variable that has its field's name.
macro_rules! bindings {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident $(<$lifetime:lifetime>)? {
            $($(#[$field_meta:meta])* $field:ident: $ty:ty),* $(,)?
        }
    ) => {
        $(#[$meta])*
        $vis struct $name $(<$lifetime>)? {
            $($(#[$field_meta])* pub $field: $ty),*
        }

        impl $(<$lifetime>)? $crate::gpu::Bindings for $name $(<$lifetime>)? {
            fn find(&self, name: &str) -> Option<$crate::gpu::Resource> {
                match name {
                    $(stringify!($field) => Some($crate::gpu::Bind::resource(&self.$field)),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use bindings;

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use glam::{UVec2, UVec3, Vec4};

    use super::*;
    use crate::gpu::{Module, Purpose, Volume};

    const SHADER: &str = "
        var<uniform> scales: array<vec4f, 2>;
        var result: texture_storage_2d<rgba16float, write>;
        @compute @workgroup_size(1)
        fn main() { textureStore(result, vec2i(), scales[1]); }";

    #[test]
    fn a_resource_of_the_wrong_kind_or_size_is_never_bound() {
        let gpu = crate::testing::gpu();
        let module = Module::new(&gpu, 1, SHADER).unwrap();
        let kernel = module.kernel::<()>("main").unwrap();
        let buffer = |len| Buffer::<Vec4>::new(&gpu, "scales", Purpose::Other, len).unwrap();
        let image = Image::hdr(&gpu, "result", UVec2::ONE).unwrap();
        let binds = |scales: &dyn Bind, result: &dyn Bind| {
            let bind = || kernel.bind(&[&("scales", scales), &("result", result)]);
            catch_unwind(AssertUnwindSafe(bind)).is_ok()
        };
        assert!(binds(&buffer(2), &image));
        assert!(!binds(&image, &image), "an image as a buffer");
        assert!(!binds(&buffer(2), &buffer(2)), "a buffer as an image");
        let volume = Volume::new(&gpu, "result", Purpose::Other, UVec3::ONE).unwrap();
        assert!(!binds(&buffer(2), &volume), "a volume as a 2D image");
        assert!(!binds(&buffer(1), &image), "too short");
        assert!(!binds(&buffer(1025), &image), "too long for a uniform");
    }
}
