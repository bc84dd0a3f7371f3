//! Keeping the screen awake, against mock services on buses that the test starts in its sandbox.

use std::io::{ErrorKind, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};

use zbus::connection::Builder;
use zbus::message::Header;
use zbus::object_server::Interface;
use zbus::{Connection, OwnedFd, block_on, interface};

use crate::desktop::{Desktop, Process, Window};
use crate::{SESSION_BUS, SYSTEM_BUS, Sandbox, eventually, signal};

struct Inhibition {
    /// The unique bus name of the connection that asked.
    client: String,
    is_cancelled: bool,
}

/// A cookie is an index into the list, plus [`FIRST_COOKIE`].
#[derive(Clone, Default)]
struct ScreenSaver(Arc<Mutex<Vec<Inhibition>>>);

const FIRST_COOKIE: usize = 700;

#[interface(name = "org.freedesktop.ScreenSaver")]
impl ScreenSaver {
    fn inhibit(
        &self,
        _application: &str,
        _reason: &str,
        #[zbus(header)] header: Header<'_>,
    ) -> u32 {
        let mut inhibitions = self.0.lock().unwrap();
        let cookie = FIRST_COOKIE + inhibitions.len();
        inhibitions.push(Inhibition {
            client: header.sender().unwrap().to_string(),
            is_cancelled: false,
        });
        cookie as u32
    }

    fn un_inhibit(&self, cookie: u32) {
        self.0.lock().unwrap()[cookie as usize - FIRST_COOKIE].is_cancelled = true;
    }
}

/// Keeps one end of a socket for each idle lock, and gives the client the other.
#[derive(Clone, Default)]
struct Logind(Arc<Mutex<Vec<UnixStream>>>);

#[interface(name = "org.freedesktop.login1.Manager")]
impl Logind {
    fn inhibit(&self, what: &str, _who: &str, _why: &str, mode: &str) -> OwnedFd {
        let (kept, given) = UnixStream::pair().unwrap();
        kept.set_nonblocking(true).unwrap();
        if what == "idle" && mode == "block" {
            self.0.lock().unwrap().push(kept);
        }
        std::os::fd::OwnedFd::from(given).into()
    }
}

/// A private bus with one service on it.
struct Bus {
    connection: Connection,
    _daemon: Process,
}

impl Bus {
    fn start(sandbox: &Sandbox, socket: &str, name: &str, service: impl Interface) -> Self {
        // The stock configuration would let the bus start the machine's own services.
        let address = sandbox.bus_address(socket);
        let config = format!(
            "<busconfig><listen>{address}</listen><policy context='default'><allow own='*'/>\
             <allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>"
        );
        let file = format!("{socket}.conf");
        sandbox.write(&file, config);
        let mut daemon = sandbox.tool("dbus-daemon");
        let daemon = Process::start(daemon.args(["--nofork", "--config-file", &file]));
        eventually("the bus", || UnixStream::connect(sandbox.path(socket)).ok());
        let path = format!("/{}", name.replace('.', "/"));
        let builder = Builder::address(address.as_str())
            .name(name)
            .serve_at(path, service);
        Self {
            connection: block_on(builder.build()).unwrap(),
            _daemon: daemon,
        }
    }

    fn has_client(&self, client: &str) -> bool {
        let bus = Some("org.freedesktop.DBus");
        let path = "/org/freedesktop/DBus";
        let reply = block_on(
            self.connection
                .call_method(bus, path, bus, "NameHasOwner", &client),
        );
        reply.unwrap().body().deserialize().unwrap()
    }
}

struct Services {
    screen_saver: ScreenSaver,
    logind: Logind,
    session_bus: Bus,
    _system_bus: Bus,
}

impl Services {
    fn start(sandbox: &Sandbox) -> Self {
        let screen_saver = ScreenSaver::default();
        let logind = Logind::default();
        Self {
            session_bus: Bus::start(
                sandbox,
                SESSION_BUS,
                "org.freedesktop.ScreenSaver",
                screen_saver.clone(),
            ),
            _system_bus: Bus::start(
                sandbox,
                SYSTEM_BUS,
                "org.freedesktop.login1",
                logind.clone(),
            ),
            screen_saver,
            logind,
        }
    }

    /// As on a real desktop, an inhibition ends when it is cancelled or its client leaves the bus.
    fn inhibitions(&self) -> usize {
        let mut clients = Vec::new();
        for inhibition in self.screen_saver.0.lock().unwrap().iter() {
            if !inhibition.is_cancelled {
                clients.push(inhibition.client.clone());
            }
        }
        clients.retain(|client| self.session_bus.has_client(client));
        clients.len()
    }

    fn idle_locks(&self) -> usize {
        let is_open = |mut lock: &UnixStream| {
            lock.read(&mut [0])
                .is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
        };
        let locks = self.logind.0.lock().unwrap();
        locks.iter().filter(|lock| is_open(lock)).count()
    }

    #[track_caller]
    fn wait_until_each_holds(&self, count: usize) {
        eventually(&format!("each service to hold {count} requests"), || {
            (self.inhibitions() == count && self.idle_locks() == count).then_some(())
        });
    }
}

fn open_tour(desktop: &Desktop) -> Window<'_> {
    desktop
        .sandbox
        .write("one.toml", "particles.count = 1\nlook.bloom = 0");
    desktop.open(". --tour --size 320x240", "")
}

fn child_processes(parent: u32) -> usize {
    let line = format!("\nPPid:\t{parent}\n");
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let statuses = processes.flat_map(|entry| std::fs::read_to_string(entry.path().join("status")));
    statuses.filter(|status| status.contains(&line)).count()
}

#[test]
fn the_screen_is_kept_awake_until_the_tour_ends_or_the_program_quits_or_is_killed() {
    let desktop = Desktop::new();
    let services = Services::start(&desktop.sandbox);

    let window = open_tour(&desktop);
    services.wait_until_each_holds(1);
    window.key("t");
    services.wait_until_each_holds(0);
    eventually("the cookie to come back", || {
        services.screen_saver.0.lock().unwrap()[0]
            .is_cancelled
            .then_some(())
    });
    window.quit().succeeds();

    let window = open_tour(&desktop);
    services.wait_until_each_holds(1);
    window.quit().succeeds();
    services.wait_until_each_holds(0);

    let mut window = open_tour(&desktop);
    services.wait_until_each_holds(1);
    assert_eq!(child_processes(window.process.child().id()), 0);
    signal(window.process.child(), "KILL");
    services.wait_until_each_holds(0);
}

#[test]
fn a_bus_that_is_missing_or_never_answers_neither_stalls_the_window_nor_prints_anything() {
    let desktop = Desktop::new();
    let silent_bus = UnixListener::bind(desktop.sandbox.path(SESSION_BUS)).unwrap();
    silent_bus.set_nonblocking(true).unwrap();
    let window = open_tour(&desktop);
    let _unanswered = eventually("the program to connect", || silent_bus.accept().ok());
    window.act(&["key t"]);
    let outcome = window.quit();
    let messages = outcome.stderr.to_lowercase();
    assert!(
        !messages.contains("bus") && !messages.contains("panicked"),
        "{messages}"
    );
    outcome.succeeds();
}

#[test]
fn the_screen_is_kept_awake_while_a_scene_plays_in_fullscreen() {
    let desktop = Desktop::new();
    let services = Services::start(&desktop.sandbox);
    desktop
        .sandbox
        .write("one.toml", "particles.count = 1\nlook.bloom = 0");
    let window = desktop.open("one.toml --fullscreen", "");
    services.wait_until_each_holds(1);
    window.key("space");
    services.wait_until_each_holds(0);
    window.quit().succeeds();
}
