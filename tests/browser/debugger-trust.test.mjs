// The debugger shows nothing false, loses no edit, leads somewhere, and explains the past.

import { asking } from "./asking.mjs";
import { keeping } from "./keeping.mjs";
import { random } from "./random.mjs";
import { runSuites } from "./suites.mjs";
import { truth } from "./truth.mjs";
import { ways } from "./ways.mjs";

runSuites("trust in the debugger", [truth, keeping, ways, asking, random]);
