// The debugger's jobs and views, and the places that it works from.

import { crashes } from "./crashes.mjs";
import { editing } from "./editing.mjs";
import { forms } from "./forms.mjs";
import { health } from "./health.mjs";
import { jobs } from "./jobs.mjs";
import { places } from "./places.mjs";
import { rooms } from "./rooms.mjs";
import { services } from "./services.mjs";
import { runSuites } from "./suites.mjs";
import { views } from "./views.mjs";

runSuites("the debugger", [jobs, views, editing, forms, health, crashes, services, rooms, places]);
