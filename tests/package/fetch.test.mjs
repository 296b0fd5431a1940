// A project that takes ecs through FetchContent, on a machine without Node.js or the server's libraries.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, tempDir } from "../support/server.mjs";
import { cmake, PINNED, sh } from "./shell.mjs";

test("FetchContent builds ecs alone, and passes on only the flag that determinism needs", async () => {
  const folder = tempDir();
  writeFileSync(
    join(folder, "CMakeLists.txt"),
    `cmake_minimum_required(VERSION 3.22)
     project(user C)
     include(FetchContent)
     FetchContent_Declare(tickwire SOURCE_DIR "${ROOT}")
     FetchContent_MakeAvailable(tickwire)
     add_executable(world "${PINNED}/world.c")
     target_link_libraries(world PRIVATE tickwire::ecs)
     tickwire_add_module(game "${ROOT}/server/template/game.c")`,
  );
  const options = ["-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"];
  const output = await cmake(folder, join(folder, "build"), ...options);

  assert.equal(await sh(join(output, "world"), []), "ok\n");
  const commands = JSON.parse(readFileSync(join(output, "compile_commands.json"), "utf8"));
  const { command } = commands.find(({ file }) => file.endsWith("pinned/world.c"));
  assert.match(command, /-ffp-contract=off/);
  assert.doesNotMatch(command, /-Wall|_GNU_SOURCE/);
});
