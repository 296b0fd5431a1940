// The harness fails a test for a sanitizer's report, also when no exit status tells of it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { BUILD_DIR, run, SANITIZER, tempDir } from "../support/server.mjs";

// Its child makes the mistake that the argument names. Then the parent is killed.
const PROGRAM = `
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile int number = 2147483647;
static void *count(void *unused) { number--; return unused; }
int main(int argc, char **argv) {
    if (fork()) return wait(NULL) && raise(SIGKILL);
    char *volatile bytes = malloc(4);
    pthread_t thread;
    if (!strcmp(argv[1], "heap-buffer-overflow")) bytes[4] = 1;
    if (!strcmp(argv[1], "signed integer overflow")) number += argc;
    if (!strcmp(argv[1], "data race") && !pthread_create(&thread, NULL, count, NULL)) {
        count(NULL);
        pthread_join(thread, NULL);
    }
    _exit(0);
}`;
const MISTAKES = { address: "heap-buffer-overflow", undefined: "signed integer overflow", thread: "data race" };

test("a report from the child of a killed process fails the test", { skip: !SANITIZER }, async () => {
  const program = join(tempDir(), "faulty");
  execFileSync("clang", [`-fsanitize=${SANITIZER}`, "-x", "c", "-", "-o", program], { input: PROGRAM });
  const script = join(tempDir(), "script.mjs");
  writeFileSync(
    script,
    `import { Command } from "${new URL("../support/server.mjs", import.meta.url)}";
     await new Command([process.argv[2]], { program: "${program}" }).exited;`,
  );
  const runScript = (mistake) =>
    run([script, mistake], { program: process.execPath, env: { TICKWIRE_BUILD_DIR: BUILD_DIR } });

  assert.equal((await runScript("none")).status, 0);
  for (const mistake of SANITIZER.split(",").map((name) => MISTAKES[name])) {
    const { status, stderr } = await runScript(mistake);
    assert.equal(status, 1);
    assert.ok(stderr.includes(mistake), stderr);
  }
});
