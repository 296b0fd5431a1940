// A wrong declaration stops each compiler with words that say what to write.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, tempDir } from "../support/server.mjs";
import { sh } from "./shell.mjs";

const PRELUDE = `#include <tickwire/declare.h>
typedef struct { float x, y; } Point;
typedef enum { IDLE, CHASE } Mode;
typedef struct { float x; Point home; char *title; unsigned jumps : 3; Mode mode : 2; bool on : 1; char map[2][3][4]; } Thing;
TW_ENUM(Mode, IDLE, CHASE);
`;
const RIGHT =
  "TW_COMPONENT(Thing, (x), (home, TW_BYTES), (jumps, TW_BITS), (mode, Mode, TW_BITS), (on, TW_BITS), (map));";

// Where clang has a guess of its own at an undeclared type, it shows that instead of the hint.
const WRONG = [
  [`${RIGHT} TW_QUERY(All, (wrte, Thing, things));`, /wrte is not one of the verbs of a query: write read, write,/],
  [`${RIGHT} TW_QUERY(All, (Thing));`, /\(Thing\) cannot stand in a query: write \(verb, Type\)/],
  [`${RIGHT} TW_QUERY(All, read, Thing);`, /read cannot stand in a query/],
  ["TW_QUERY(All, (read, Point));", /Declare a type before its queries|'Point_type'; did you mean/],
  ["TW_COMPONENT(Point, x, y);", /Point has the field x: write each field in its own parentheses/],
  ["TW_COMPONENT(Thing, (x, home, title));", /Thing has the field .*: write each field in its own parentheses/],
  ["TW_COMPONENT(Thing, (home));", /Thing.home is no number.* write \(home, ItsType\)/],
  ["TW_COMPONENT(Thing, (home, Point));", /Declare a field's type before it|'Point_type'; did you mean/],
  ["TW_COMPONENT(Thing, (title));", /A pointer cannot be a field/],
  ["TW_COMPONENT(Thing, (jumps));", /write \((jumps|name), TW_BITS\)/],
  [`TW_ENUM(Point, ${Array(33).fill("IDLE")});`, /up to 32 items/],
];

const COMPILERS = [
  ["cc", "c", "-std=c11"],
  ["clang", "c", "-std=c11"],
  ["c++", "cpp", "-std=c++20"],
  ["clang++", "cpp", "-std=c++20"],
];

for (const [compiler, extension, standard] of COMPILERS) {
  const path = join(tempDir(), `game.${extension}`);
  const compile = (text) => {
    writeFileSync(path, `${PRELUDE}${text}\n`);
    const warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"];
    return sh(compiler, [standard, ...warnings, `-I${join(ROOT, "ecs/include")}`, "-fsyntax-only", path]);
  };

  test(`${compiler} takes each form of a field, and explains each mistake`, async () => {
    await compile(RIGHT);
    for (const [text, message] of WRONG) await assert.rejects(compile(text), { message }, text);
  });
}
