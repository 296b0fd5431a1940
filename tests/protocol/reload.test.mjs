// Reloading real code: a module with libraries of its own, one with a thread, and one in C++.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, SANITIZER, startServer, tempDir, until } from "../support/server.mjs";

/** A game whose one system writes the value of an expression to Reading.value on "dial". */
const game = (preamble, expression) => `
#include <tickwire/tickwire.h>
${preamble}
typedef struct { int32_t value; } Reading;
TW_COMPONENT(Reading, (value));
TW_QUERY(Dials, (write, Reading, reading));
static void turn(tw_chunk *chunk) { Dials_view(chunk).reading[0].value = ${expression}; }
static void setup(tw_world *world) {
    tw_system_desc desc = {.name = "Turn"};
    desc.query = &Dials_query;
    desc.each_chunk = turn;
    tw_system_add(world, &desc);
}
static void populate(tw_world *world) { tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Reading)), "dial"); }
TW_MODULE(.name = "dial", .setup = setup, .populate = populate);`;

/** Compiles a shared object, and copies it over `path` without replacing the file, as `cp` does. */
function build(path, source, flags = [], language = "c") {
  const built = join(tempDir(), "built.so");
  const [compiler, standard] = language === "c" ? ["cc", "-std=gnu11"] : ["c++", "-std=c++20"];
  const options = [standard, "-g", "-shared", "-fPIC", `-I${join(ROOT, "ecs/include")}`, "-o", built];
  execFileSync(compiler, [...options, "-x", language, "-", "-x", "none", ...flags], { input: source });
  copyFileSync(built, path);
}

async function serve(t, module, flags = [], env = {}) {
  const server = await startServer(t, [module, "--paused", ...flags], { env });
  const client = await server.connect();
  const read = async (world) => {
    await client.call("frame.step", { world });
    return (await client.call("entity.get", { entity: "dial", world })).components.Reading.value;
  };
  return { server, client, read };
}

/** A module that needs libouter, which needs libinner. It reads 10 x outer + inner. */
function buildLayers(link) {
  const folder = tempDir();
  const lib = join(folder, "lib");
  mkdirSync(lib);
  const { own = () => [], outer = [`-L${lib}`, "-linner"], module } = link(lib);
  const layers = {
    module: join(folder, "game.so"),
    lib,
    inner: (value) => build(join(lib, "libinner.so"), `int inner(void) { return ${value}; }`, own("libinner.so")),
    outer: (value) =>
      build(join(lib, "libouter.so"), `int inner(void); int outer(void) { return 10 * ${value} + inner(); }`, [
        ...own("libouter.so"),
        ...outer,
      ]),
  };
  layers.inner(1);
  layers.outer(1);
  build(layers.module, game("int outer(void);", "outer()"), module);
  return layers;
}

const LINKINGS = {
  "an $ORIGIN runpath": (lib) => ({
    outer: [`-L${lib}`, "-linner", "-Wl,-rpath,$ORIGIN"],
    module: [`-L${lib}`, "-louter", "-Wl,-rpath,/nowhere:$ORIGIN/lib"],
  }),
  "an absolute rpath, sonames and symbol versions": (lib) => ({
    own: (name) => [`-Wl,-soname,${name},--default-symver`],
    module: [`-L${lib}`, "-louter", `-Wl,--disable-new-dtags,-rpath,${lib}`],
  }),
  "whole paths": (lib) => ({ outer: [join(lib, "libinner.so")], module: [join(lib, "libouter.so")] }),
};

for (const [name, link] of Object.entries(LINKINGS)) {
  test(`a module with ${name} can be copied over, and is reloaded with its libraries`, async (t) => {
    const layers = buildLayers(link);
    const { client, read } = await serve(t, layers.module);
    assert.equal(await read(), 11);
    const module = readFileSync(layers.module);
    writeFileSync(layers.module, "half written");
    layers.inner(2);
    assert.equal(await read(), 11);
    assert.equal(await read((await client.call("history.open", { tick: 1 })).world), 11);

    writeFileSync(layers.module, module);
    await client.call("world.reload");
    assert.equal(await read(), 12);
    layers.outer(3);
    await client.call("world.reload");
    assert.equal(await read(), 32);
  });
}

test("--watch follows the libraries too, and names one that cannot be loaded", async (t) => {
  const layers = buildLayers(LINKINGS["an $ORIGIN runpath"]);
  const { server, read } = await serve(t, layers.module, ["--watch"]);
  const inner = join(layers.lib, "libinner.so");
  for (const [bytes, cause] of [
    [readFileSync(inner).subarray(0, 5000), /old module runs on.*its library .*libinner.so: the file is cut short/],
    ["text ".repeat(100), /old module runs on.*its library .*libinner.so: invalid ELF header/],
  ]) {
    writeFileSync(inner, bytes);
    await until(() => cause.test(server.stderr), cause);
    assert.equal(await read(), 11);
  }
  layers.inner(4);
  await until(async () => (await read()) === 14);
});

test("a crash in a library has its file and line, and the server comes back with the code that was running", async (t) => {
  const layers = buildLayers(LINKINGS["an $ORIGIN runpath"]);
  const source = join(tempDir(), "inner.c");
  writeFileSync(source, "int inner(void) {\n  static int calls;\n  return ++calls == 3 ? *(volatile int *)0 : 1;\n}\n");
  build(join(layers.lib, "libinner.so"), "", [source]);
  const { server, client, read } = await serve(t, layers.module, ["--on-crash", "pause"]);
  assert.deepEqual([await read(), await read()], [11, 11]);
  layers.inner(5);
  client.call("frame.step").catch(() => {});
  await until(() => server.stderr.includes("came back at"));
  assert.match(server.stderr, /inner\.c:3/);
  assert.doesNotMatch(server.stderr, /differs/);
  const again = await server.connect();
  await again.call("world.reload");
  await again.call("frame.step");
  assert.equal((await again.call("entity.get", { entity: "dial" })).components.Reading.value, 15);
});

// A sanitizer calls dlopen itself, so there the module's runpath does not count.
test("what a module loads by itself is still found by $ORIGIN", { skip: Boolean(SANITIZER) }, async (t) => {
  const folder = tempDir();
  build(join(folder, "plugin.so"), "int value = 7;");
  const load = '*(int *)dlsym(dlopen("plugin.so", RTLD_NOW), "value")';
  build(join(folder, "game.so"), game("#include <dlfcn.h>", load), ["-Wl,-rpath,$ORIGIN"]);
  assert.equal(await (await serve(t, join(folder, "game.so"))).read(), 7);
});

test("a module's thread outlives reloads, which keep no descriptors, and its printf shows at once", async (t) => {
  const preamble = `
    #include <pthread.h>
    #include <stdio.h>
    #include <unistd.h>
    static void *beat(void *unused) { for (;; usleep(2000)) puts("beat"); return unused; }
    __attribute__((constructor)) static void start(void) { pthread_t thread; pthread_create(&thread, 0, beat, 0); }`;
  const module = join(tempDir(), "game.so");
  build(module, game(preamble, "1"));
  const { server, client, read } = await serve(t, module);
  const descriptors = () => readdirSync(`/proc/${server.pid}/fd`).length;
  const before = descriptors();
  build(module, game("", "2"));
  for (let reloads = 0; reloads < 10; reloads++) await client.call("world.reload");
  assert.equal(await read(), 2);
  assert.equal(descriptors(), before);
  const seen = server.stdout.length;
  await until(() => server.stdout.slice(seen).includes("beat\n"));

  build(module, game("#include <stdio.h>", 'printf("turned\\n")'));
  const quiet = await serve(t, module);
  await quiet.read();
  await until(() => quiet.server.stdout.endsWith("turned\n"));
});

test("in C++ without hidden visibility, inline and template statics are those of the new code", async (t) => {
  const preamble = `
    #include <stdexcept>
    #include <string>
    struct Tuning { static inline int speed = VALUE; };
    inline int &gravity() { static int value = 10 * VALUE; return value; }
    template <class T> struct Limit { static T most; };
    template <class T> T Limit<T>::most = 100 * VALUE;
    static int thrown() try { throw std::runtime_error(std::to_string(VALUE)); } catch (std::exception &error) { return std::stoi(error.what()); }`;
  const source = game(preamble, "Tuning::speed + gravity() + Limit<int>::most + 1000 * thrown()");
  const module = join(tempDir(), "game.so");
  build(module, source, ["-DVALUE=1", "-Wl,-rpath,$ORIGIN"], "c++");
  // AddressSanitizer can pass a throw on only to a library that was there at the start.
  const { client, read } = await serve(
    t,
    module,
    [],
    SANITIZER.includes("address") ? { LD_PRELOAD: "libstdc++.so.6" } : {},
  );
  assert.equal(await read(), 1111);
  build(module, source, ["-DVALUE=2"], "c++");
  await client.call("world.reload");
  assert.equal(await read(), 2222);
});
