//! Keeps the screen awake. Each system ties the request to this process, so a crash ends it too.

use std::sync::mpsc::{self, Sender};

const APPLICATION: &str = "Motefield";
const REASON: &str = "Showing a simulation";

/// Keeps the screen awake until it is dropped, where the system allows that.
/// Neither making nor dropping one waits for the system.
pub struct IdleInhibitor {
    /// One for each thread that holds a request. Nothing is sent: dropping it releases the request.
    _holds: Vec<Sender<()>>,
}

impl IdleInhibitor {
    pub fn new() -> Self {
        Self {
            _holds: system::inhibit(),
        }
    }
}

/// Makes a request on a thread of its own, and drops it there once the sender is dropped.
/// A D-Bus service may be slow to answer, and on Windows a request belongs to its thread.
fn hold<Guard: 'static, Error: 'static>(request: fn() -> Result<Guard, Error>) -> Sender<()> {
    let (sender, released) = mpsc::channel();
    let thread = std::thread::Builder::new().name("idle inhibitor".into());
    // Failures pass in silence: the screen then sleeps as it would for any other program.
    let _ = thread.spawn(move || {
        if let Ok(_guard) = request() {
            let _ = released.recv();
        }
    });
    sender
}

/// `SetThreadExecutionState` on Windows, and an IOKit power assertion on macOS.
#[cfg(any(windows, target_os = "macos"))]
mod system {
    use super::{APPLICATION, REASON, Sender, hold};

    pub fn inhibit() -> Vec<Sender<()>> {
        vec![hold(keep_awake)]
    }

    fn keep_awake() -> keepawake::Result<keepawake::KeepAwake> {
        keepawake::Builder::default()
            .display(true)
            .idle(true)
            .app_name(APPLICATION)
            .reason(REASON)
            .create()
    }
}

/// Both D-Bus services are asked, since a desktop may heed only one of them.
#[cfg(not(any(windows, target_os = "macos")))]
mod system {
    use std::time::Duration;

    use zbus::connection::Builder;
    use zbus::{Connection, Message, OwnedFd, block_on};

    use super::{APPLICATION, REASON, Sender, hold};

    /// A service that never answers keeps its thread for this long.
    const REPLY_TIMEOUT: Duration = Duration::from_secs(25);

    pub fn inhibit() -> Vec<Sender<()>> {
        vec![hold(ScreenSaverInhibition::new), hold(logind_idle_lock)]
    }

    /// The freedesktop.org Idle Inhibition Service, which GNOME and KDE offer.
    /// The desktop also ends an inhibition when its connection closes.
    struct ScreenSaverInhibition {
        session_bus: Connection,
        cookie: u32,
    }

    impl ScreenSaverInhibition {
        fn new() -> zbus::Result<Self> {
            let session_bus = connect(Builder::session())?;
            let reply = call_screen_saver(&session_bus, "Inhibit", &(APPLICATION, REASON))?;
            Ok(Self {
                session_bus,
                cookie: reply.body().deserialize()?,
            })
        }
    }

    impl Drop for ScreenSaverInhibition {
        fn drop(&mut self) {
            let _ = call_screen_saver(&self.session_bus, "UnInhibit", &self.cookie);
        }
    }

    fn call_screen_saver(
        bus: &Connection,
        method: &str,
        arguments: &(impl serde::Serialize + zbus::wire::DynamicType),
    ) -> zbus::Result<Message> {
        const SERVICE: Option<&str> = Some("org.freedesktop.ScreenSaver");
        const PATH: &str = "/org/freedesktop/ScreenSaver";
        block_on(bus.call_method(SERVICE, PATH, SERVICE, method, arguments))
    }

    /// systemd-logind's inhibitor lock, which holds for as long as the descriptor is open.
    fn logind_idle_lock() -> zbus::Result<OwnedFd> {
        const WHAT: &str = "idle";
        const MODE: &str = "block";
        let system_bus = connect(Builder::system())?;
        let reply = block_on(system_bus.call_method(
            Some("org.freedesktop.login1"),
            "/org/freedesktop/login1",
            Some("org.freedesktop.login1.Manager"),
            "Inhibit",
            &(WHAT, APPLICATION, REASON, MODE),
        ))?;
        reply.body().deserialize()
    }

    fn connect(bus: Builder) -> zbus::Result<Connection> {
        block_on(bus.method_timeout(REPLY_TIMEOUT).build())
    }
}
