// The client for Tickwire's player protocol, for browsers and Node.js.
export { TickwireError } from "../error.js";
export type { Entity } from "./entity.js";
export type { GameType, GameTypes } from "./game-types.js";
export type { JoinOptions } from "./link.js";
export { findMatch, type Match, type MatchRequest } from "./match.js";
export { join, Player, type PlayerListeners, type PlayerStatus } from "./player.js";
export type { Prediction, PredictionRules } from "./prediction.js";
export type { AnyGame, Field, Game, Type, Welcome } from "./protocol.js";
export type { Departure } from "./replica.js";
