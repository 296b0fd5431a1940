// Makes a sanitizer's report fail the test, whichever process wrote it. An exit status would not do: tests kill servers
// and expect some to fail, and nobody sees the status of a server's children. So every process that a test starts,
// however indirectly, inherits options that send its reports to one folder.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

// A crash on purpose must end the process as it does in a release build, so signals are left to the server.
const COMMON = "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0";
const OPTIONS = {
  ASAN_OPTIONS: "allocator_may_return_null=1:abort_on_error=0",
  UBSAN_OPTIONS: "halt_on_error=1:print_stacktrace=1",
  TSAN_OPTIONS: "halt_on_error=1:allocator_may_return_null=1",
};
// The folder also gets notes, such as that an allocation was refused.
const REPORT = /ERROR: \w+Sanitizer|(WARNING|FATAL): ThreadSanitizer|runtime error:|CHECK failed/;

let folder = null;

/** The value of -fsanitize= that a build has, such as "thread"; or "". */
export function sanitizerOf(buildDir) {
  const cache = join(buildDir, "CMakeCache.txt");
  return (existsSync(cache) && readFileSync(cache, "utf8").match(/^TICKWIRE_SANITIZE:\w+=(.*)$/m)?.[1]) || "";
}

/** The reports written since the last call, as one text. */
function takeReports() {
  const paths = folder ? readdirSync(folder).map((name) => join(folder, name)) : [];
  const reports = paths
    .map((path) => ({ path, text: readFileSync(path, "utf8") }))
    .filter(({ text }) => REPORT.test(text));
  for (const { path } of reports) rmSync(path);
  return reports.map(({ text }) => text).join("\n");
}

/** Throws if a process has written a report since the last call. */
export function checkSanitizerReports() {
  const reports = takeReports();
  if (reports) throw new Error(`a sanitizer reported:\n${reports}`);
}

/** From now on, a report that no test has taken fails this process as it exits. */
export function collectSanitizerReports() {
  folder = mkdtempSync(join(tmpdir(), "tickwire-reports-"));
  for (const [name, options] of Object.entries(OPTIONS)) {
    process.env[name] = [process.env[name], COMMON, options, `log_path=${folder}/report`].filter(Boolean).join(":");
  }
  process.on("exit", () => {
    const reports = takeReports();
    rmSync(folder, { recursive: true, force: true });
    if (!reports) return;
    console.error(`a sanitizer reported:\n${reports}`);
    process.exitCode = 1;
  });
}
