/* All that a game needs of the ECS. Tools also want inspect.h, observe.h and snapshot.h; the standard modules are in
 * hierarchy.h, transform.h and spatial.h. */
#pragma once

#include <tickwire/job.h>
#include <tickwire/migration.h>
#include <tickwire/module.h>
#include <tickwire/random.h>
#include <tickwire/typed.h>
#include <tickwire/world.h>
