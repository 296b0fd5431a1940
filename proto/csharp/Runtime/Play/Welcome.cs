using System;

namespace Tickwire
{
    /// <summary>What the server says on joining, on each reconnection, and when its world is replaced.</summary>
    public sealed class Welcome
    {
        const double MaxHz = 100000;

        Welcome(WireValue map)
        {
            Player = (string)map["player"];
            Entity = (ulong)map["entity"];
            Resumed = (bool)map["resumed"];
            ResumeToken = (string)map["resume"];
            World = (string)map["world"];
            Epoch = (ulong)map["epoch"];
            Tick = (long)map["tick"];
            Hz = (double)map["hz"];
            FrameHz = (double)map["frame_hz"];
            LastCommand = (long)map["last_command"];
            Rewind = map["rewind"].IsNull ? 0 : (double)map["rewind"];
            Schema = new Schema(map["schema"]);
            if (!(Hz > 0 && Hz <= MaxHz && FrameHz > 0 && Tick >= 0 && LastCommand >= 0))
                throw TickwireException.Malformed("a rate or a count in the welcome is out of range");
        }

        /// <summary>The player's name.</summary>
        public string Player { get; }

        /// <summary>The id of the player's own entity, which is always in view.</summary>
        public ulong Entity { get; }

        /// <summary>Whether the player was in the world already.</summary>
        public bool Resumed { get; }

        /// <summary>
        /// Keep it for <see cref="PlayerOptions.ResumeToken"/>, to be the same player after a restart.
        /// </summary>
        public string ResumeToken { get; }

        /// <summary>The world's name.</summary>
        public string World { get; }

        /// <summary>Changes when the world is reloaded or resumed from its past.</summary>
        public ulong Epoch { get; }

        /// <summary>The ticks that were complete then.</summary>
        public long Tick { get; }

        /// <summary>Ticks a second.</summary>
        public double Hz { get; }

        /// <summary>Frames a second.</summary>
        public double FrameHz { get; }

        /// <summary>The seconds that the game can look back, to judge an input by what its player saw; or 0.</summary>
        public double Rewind { get; }

        /// <summary>The game's types, as the server has them.</summary>
        public Schema Schema { get; }

        internal long LastCommand { get; }

        internal static Welcome Read(ref MessagePackReader reader)
        {
            try
            {
                return new Welcome(reader.ReadValue());
            }
            catch (InvalidCastException error)
            {
                throw TickwireException.Malformed("in the welcome, " + error.Message);
            }
        }
    }
}
