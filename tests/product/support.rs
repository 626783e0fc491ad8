//! Running the command in a folder of its own.

use crate::sheet::Sheet;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

/// A temporary working folder.
pub struct Desk(TempDir);

/// A finished command.
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A path in the shared folder of data and scorers.
pub fn shared(path: &str) -> PathBuf {
    let folder = std::env::var_os("ITSTRACK_SHARED").expect("ITSTRACK_SHARED names the shared folder");
    Path::new(&folder).join(path).canonicalize().expect("the shared folder has this")
}

impl Desk {
    pub fn new() -> Desk {
        Desk(tempfile::tempdir().unwrap())
    }

    /// With a small simulated pp frame in `frame`.
    pub fn with_frame() -> Desk {
        Desk::simulating("--rofs 6 --noise 20")
    }

    pub fn simulating(options: &str) -> Desk {
        let desk = Desk::new();
        desk.ok(&format!("simulate -o frame {options}"));
        desk
    }

    /// With a link to a set of the shared folder as `frame`.
    pub fn with_shared(set: &str) -> Desk {
        let desk = Desk::new();
        std::os::unix::fs::symlink(shared(set), desk.path("frame")).unwrap();
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// The Parquet file of this name, without its ending.
    pub fn sheet(&self, name: &str) -> Sheet {
        Sheet::read(&self.path(&format!("{name}.parquet")))
    }

    /// The names in a folder, hidden ones included, in order.
    pub fn listing(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The command, with arguments parted by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_itstrack"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.status, Some(0), "itstrack {arguments}\n{}{}", run.stdout, run.stderr);
        run
    }

    /// Runs a script that must succeed. In it, `$0` is the program.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Run {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_itstrack")]).current_dir(self.0.path());
        let run = Run::from(shell.output().unwrap());
        assert_eq!(run.status, Some(0), "{script}\n{}", run.stderr);
        run
    }

    /// Requires this exit status, and exactly one error, which has each of `words`.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, words: &[&str]) {
        let Run { status: found, stderr, .. } = self.run(arguments);
        assert_eq!(found, Some(status), "itstrack {arguments}\n{stderr}");
        assert_eq!(stderr.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{stderr}");
        assert!(!stderr.contains("panicked"), "{stderr}");
        for word in words {
            assert!(stderr.contains(word), "itstrack {arguments} does not say `{word}`:\n{stderr}");
        }
    }

    /// Reconstructs into `out`, on the CPU, and gives the tracks.
    #[track_caller]
    pub fn tracks(&self, arguments: &str) -> Sheet {
        self.ok(&format!("reco --backend cpu -o out --overwrite {arguments}"));
        self.sheet("out/tracks")
    }

    /// Reconstructs into `out`, on the CPU, and gives what `evaluate` makes of it.
    #[track_caller]
    pub fn figures(&self, input: &str, options: &str) -> Value {
        self.ok(&format!("reco --backend cpu -o out --overwrite {input} {options}"));
        self.ok(&format!("evaluate {input} out --json")).json()
    }

    /// `reco` with these arguments writes the same `tables` on OpenCL as on the CPU.
    #[track_caller]
    pub fn assert_same_on_opencl(&self, arguments: &str, tables: [&str; 3]) {
        let result = |backend: &str| {
            self.tracks(&format!("{arguments} --backend {backend}"));
            assert_eq!(self.json("out/run.json")["backend"], backend);
            tables.map(|table| self.read(&format!("out/{table}.parquet")))
        };
        assert!(result("cpu") == result("opencl"));
    }

    /// Copies the set `frame` to `changed`, with `change` made to each of its tables.
    pub fn change_frame(&self, change: impl Fn(&str, &mut Sheet)) {
        self.write("changed/set.json", self.read("frame/set.json"));
        for table in ["clusters", "particles", "collisions"] {
            let mut sheet = self.sheet(&format!("frame/{table}"));
            change(table, &mut sheet);
            sheet.write(&self.path(&format!("changed/{table}.parquet")));
        }
    }

    /// As [`Desk::change_frame`], for the clusters alone.
    pub fn change_clusters(&self, change: impl Fn(&mut Sheet)) {
        self.change_frame(|table, sheet| {
            if table == "clusters" {
                change(sheet);
            }
        });
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Run { status: output.status.code(), stdout, stderr }
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}

#[track_caller]
pub fn number(figures: &Value, name: &str) -> f64 {
    figures[name].as_f64().unwrap_or_else(|| panic!("{name} is no number in {figures}"))
}
