//! Lets winit hear of monitors that come and go under X11. It is here only because it needs `unsafe`.

use raw_window_handle::{DisplayHandle, RawDisplayHandle};

/// winit 0.30 asks the server for RandR's events, but Xlib drops those until libXrandr has registered with
/// the connection. Without that library, the list of monitors stays as it was at the start.
pub fn enable_monitor_events(display: DisplayHandle) {
    if let RawDisplayHandle::Xlib(handle) = display.as_raw()
        && let Some(connection) = handle.display
        && let Ok(xrandr) = x11_dl::xrandr::Xrandr::open()
    {
        let (mut first_event, mut first_error) = (0, 0);
        // SAFETY: the handle borrows an open connection, and x11-dl never unloads the library that Xlib will call.
        unsafe {
            (xrandr.XRRQueryExtension)(
                connection.as_ptr().cast(),
                &mut first_event,
                &mut first_error,
            )
        };
    }
}
