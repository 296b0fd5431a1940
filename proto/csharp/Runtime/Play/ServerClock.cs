using System;

namespace Tickwire
{
    /// <summary>Relates the local clock to the server's ticks. All times are given to it, in seconds.</summary>
    internal sealed class ServerClock
    {
        const int KeptPongs = 8;

        /// <summary>A frame that is this many seconds early or late means that the world jumped.</summary>
        const double LongestSlip = 0.5;

        /// <summary>The seconds for which a render tick counts as what is on the screen.</summary>
        const double LongestPicture = 0.1;

        readonly double hz;
        readonly double ticksPerFrame;
        readonly Pong[] pongs = new Pong[KeptPongs];
        long pongCount;

        /// <summary>
        /// The tick of a frame that would have arrived at time 0, smoothed; null while the world stands still.
        /// </summary>
        double? arrival;

        /// <summary>The ticks by which frames miss that.</summary>
        double jitter;
        double newest;
        double rendered = double.NegativeInfinity;
        double renderedAt = double.NegativeInfinity;

        public ServerClock(double hz, double frameHz, long tick)
        {
            this.hz = hz;
            ticksPerFrame = hz / frameHz;
            newest = tick;
        }

        public double RoundTrip { get; private set; }

        public void HearPong(double sent, double now, double tick)
        {
            RoundTrip = now - sent;
            pongs[pongCount++ % KeptPongs] = new Pong { RoundTrip = RoundTrip, Offset = tick - (sent + now) / 2 * hz };
        }

        public void HearFrame(double now, long tick, bool paused)
        {
            newest = tick;
            double offset = tick - now * hz, error = offset - (arrival ?? offset);
            if (paused || Math.Abs(error) > LongestSlip * hz)
            {
                // What was measured before says nothing of the world now.
                pongCount = 0;
                arrival = paused ? (double?)null : offset;
            }
            else if (arrival == null)
            {
                arrival = offset;
            }
            else
            {
                arrival += error / 16;
                jitter += (Math.Abs(error) - jitter) / 16;
            }
        }

        /// <summary>By the quickest recent ping, which had the least room to be lopsided.</summary>
        public double ServerTick(double now)
        {
            if (arrival == null) return newest;
            var best = new Pong { RoundTrip = double.PositiveInfinity, Offset = arrival.Value + RoundTrip / 2 * hz };
            for (int i = 0; i < Math.Min(pongCount, KeptPongs); i++)
                if (pongs[i].RoundTrip < best.RoundTrip) best = pongs[i];
            return now * hz + best.Offset;
        }

        /// <summary>The tick to draw, which never goes back.</summary>
        public double RenderTick(double now)
        {
            renderedAt = now;
            return Advance(now);
        }

        /// <summary>
        /// What the player sees: the last tick that was drawn, or for a game that draws none, the one that would be.
        /// </summary>
        public double SeenTick(double now) => now - renderedAt < LongestPicture ? rendered : Advance(now);

        /// <summary>Far enough behind the frames that there is nearly always a later one to move towards.</summary>
        double Advance(double now)
        {
            double delay = 1.25 * ticksPerFrame + 3 * jitter;
            double wanted = arrival == null ? newest : now * hz + arrival.Value - delay;
            rendered = Math.Min(Math.Max(wanted, rendered), newest);
            return rendered;
        }

        struct Pong
        {
            public double RoundTrip;

            /// <summary>The server's tick at time 0.</summary>
            public double Offset;
        }
    }
}
