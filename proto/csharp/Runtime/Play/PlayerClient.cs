using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>
    /// A player in a game: the one object that a game's client talks to. Call <see cref="Poll"/> each time that the
    /// game draws. Everything happens within that call, callbacks included, and no member is for another thread.
    /// </summary>
    /// <remarks>
    /// A frame is applied whole, and then announced in this order: <see cref="EntityLeft"/>,
    /// <see cref="EntityEntered"/>, <see cref="ComponentChanged"/>, the game's events, the commands' results,
    /// <see cref="FrameApplied"/>.
    /// </remarks>
    public sealed class PlayerClient : IDisposable, ILinkListener
    {
        readonly Replica replica = new Replica();
        readonly Callbacks callbacks = new Callbacks();
        readonly EventListeners eventListeners = new EventListeners();
        readonly List<IPredictor> predictors = new List<IPredictor>();
        readonly TaskCompletionSource<bool> ready = new TaskCompletionSource<bool>();
        readonly Func<double> readTime;
        readonly Link link;
        readonly CommandQueue commands;
        readonly InputQueue inputs;
        ServerClock clock = new ServerClock(1, 1, 0);

        /// <summary>The time of the last poll, so that all that is drawn in one picture is of one moment.</summary>
        double now;
        bool polling;
        bool paused;

        /// <summary>Makes a client, which starts to join at the first poll.</summary>
        /// <param name="playLink">The server's play link, such as http://127.0.0.1:7471/.</param>
        /// <param name="options">The ticket, the generated types and more.</param>
        /// <exception cref="ArgumentException">That is not a link.</exception>
        public PlayerClient(string playLink, PlayerOptions options = null)
        {
            options = options ?? new PlayerOptions();
            Stopwatch stopwatch = Stopwatch.StartNew();
            readTime = options.Clock ?? (() => stopwatch.Elapsed.TotalSeconds);
            link = new Link(playLink, options, this);
            commands = new CommandQueue(link);
            inputs = new InputQueue(link);
        }

        /// <summary>
        /// On joining, on each reconnection, and when the world is reloaded or resumed from its past.
        /// </summary>
        public event Action<Welcome> Welcomed;

        /// <summary>An entity left the view. Its last components can still be read.</summary>
        public event Action<ReplicaEntity, Departure> EntityLeft;

        /// <summary>An entity came into view, with all its components.</summary>
        public event Action<ReplicaEntity> EntityEntered;

        /// <summary>A component of an entity that was in view already was set, added or removed.</summary>
        public event Action<ReplicaEntity, RowType> ComponentChanged;

        /// <summary>A frame has been applied and announced. The argument is its tick.</summary>
        public event Action<long> FrameApplied;

        /// <summary><see cref="Status"/> changed.</summary>
        public event Action<PlayerStatus> StatusChanged;

        /// <summary>How the client stands with the server.</summary>
        public PlayerStatus Status { get; private set; }

        /// <summary>Why it is reconnecting or closed; otherwise null.</summary>
        public TickwireException Error { get; private set; }

        /// <summary>
        /// Completes with the first frame, or fails with the reason why there will be none. Keep polling meanwhile.
        /// </summary>
        public Task Ready => ready.Task;

        /// <summary>The latest welcome; null before the first.</summary>
        public Welcome Welcome { get; private set; }

        /// <summary>The entities in view, as of the latest frame.</summary>
        public EntitySet Entities => new EntitySet(replica, double.PositiveInfinity);

        /// <summary>
        /// The entity at the centre of the view. While there is none, it is an entity without components.
        /// </summary>
        public ReplicaEntity Avatar => replica.Find(replica.Avatar);

        /// <summary>The tick of the latest frame.</summary>
        public long Tick => replica.Tick;

        /// <summary>An estimate of the server's tick at the last poll, with its fraction.</summary>
        public double ServerTick => clock.ServerTick(now);

        /// <summary>
        /// The tick to draw: a little behind the latest frame, and further when frames come unevenly.
        /// </summary>
        public double RenderTick => clock.RenderTick(now);

        /// <summary>In seconds; 0 until it is measured.</summary>
        public double RoundTrip => clock.RoundTrip;

        /// <summary>Over all connections.</summary>
        public long BytesReceived => link.BytesReceived;

        /// <summary>
        /// Does what is due, without waiting: connects, applies the frames that have arrived, and sends inputs. If a
        /// callback throws, the rest still happens, and the exception comes out of this call at its end.
        /// </summary>
        public void Poll()
        {
            if (polling) throw new InvalidOperationException("a callback cannot poll");
            polling = true;
            try
            {
                now = readTime();
                predictors.RemoveAll(predictor => predictor.IsDisposed);
                link.Poll(now);
                callbacks.Call(client => client.SendInputs(), this);
            }
            finally
            {
                polling = false;
            }
            callbacks.Rethrow();
        }

        /// <summary>
        /// The entities that were in view at a tick of the last second, such as <see cref="RenderTick"/>.
        /// </summary>
        public EntitySet EntitiesAt(double tick) => new EntitySet(replica, tick);

        /// <summary>The entity with an id. If that is not in view, it is an entity without components.</summary>
        public ReplicaEntity Find(ulong id) => replica.Find(id);

        /// <summary>An entity that has a component, such as a singleton. It searches all that are in view.</summary>
        public ReplicaEntity FindWith<T>() where T : struct, IReplicatedRow
        {
            foreach (ReplicaEntity entity in Entities)
                if (entity.Has<T>()) return entity;
            return default(ReplicaEntity);
        }

        /// <summary>Listens to one of the game's own events, with its tick. Dispose of the result to stop.</summary>
        public IDisposable OnEvent<T>(Action<T, long> listener) where T : struct, IEventRow
        {
            GameType type = default(T).Type;
            return eventListeners.Add(type.Name, (schema, raised) =>
                listener(schema.Bind(type, RowRoles.Event).Read<T>(raised.Row), raised.Tick));
        }

        /// <summary>The same by name, for a program without generated types.</summary>
        public IDisposable OnEvent(string name, Action<WireValue, long> listener) =>
            eventListeners.Add(name, (schema, raised) =>
                listener(UntypedRows.Read(raised.Type, raised.Row), raised.Tick));

        /// <summary>
        /// From now on, <paramref name="sample"/> is asked for an input once a tick, while the world runs. Null stops
        /// that. An input that does not fit is not sent, and <see cref="Poll"/> throws an "invalid".
        /// </summary>
        public void Drive<T>(Func<T> sample) where T : struct, IInputRow
        {
            GameType type = default(T).Type;
            if (sample == null) inputs.Sample = null;
            else inputs.Sample = (schema, bytes, row) => schema.Bind(type, RowRoles.Input).Write(sample(), bytes, row);
        }

        /// <summary>The same with a map from the fields' paths, for a program without generated types.</summary>
        public void DriveUntyped(Func<WireValue> sample)
        {
            if (sample == null) inputs.Sample = null;
            else inputs.Sample = (schema, bytes, row) => UntypedRows.Write(schema.Input, sample(), bytes, row);
        }

        /// <summary>Keeps a state ahead of the server by the inputs that are on their way.</summary>
        public Prediction<TState> Predict<TState, TInput>(PredictionRules<TState, TInput> rules)
            where TState : struct where TInput : struct, IInputRow
        {
            if (rules?.Read == null || rules.Step == null)
                throw new ArgumentException("the rules need both Read and Step", nameof(rules));
            var predictor = new Predictor<TState, TInput>(rules, inputs, () => now);
            predictor.Reconcile();
            predictors.Add(predictor);
            return predictor;
        }

        /// <summary>
        /// Runs a command at most once, also across a reconnection. The task completes within a poll, once the command
        /// has run; or it fails with a <see cref="TickwireException"/>, of the kind "refused" if the game said no.
        /// </summary>
        public Task CommandAsync<T>(T command) where T : struct, ICommandRow => Run(command.Type.Name, schema =>
        {
            RowBinding binding = schema.Bind(command.Type, RowRoles.Command);
            var row = new byte[binding.Type.Size];
            binding.Write(command, row, 0);
            return row;
        });

        /// <summary>The same by name, with a map from the fields' paths. Fields that are left out are zero.</summary>
        public Task CommandAsync(string name, WireValue values) => Run(name, schema =>
        {
            RowType type = schema.Find(name, RowRoles.Command, "not_found");
            var row = new byte[type.Size];
            UntypedRows.Write(type, values, row, 0);
            return row;
        });

        /// <summary>The same for a command without arguments.</summary>
        public Task CommandAsync(string name) => CommandAsync(name, null);

        /// <summary>Ends the player's game, and closes the client.</summary>
        public void Leave()
        {
            link.Begin(MessageKind.Leave, 0);
            link.Send();
            Close(new TickwireException("left", "the player left"));
        }

        /// <summary>Only hangs up: the server keeps the player for its grace period.</summary>
        public void Dispose() => Close(TickwireException.Disconnected("the connection was closed"));

        void ILinkListener.OnWelcome(Welcome welcome)
        {
            Welcome = welcome;
            clock = new ServerClock(welcome.Hz, welcome.FrameHz, welcome.Tick);
            inputs.Reset(welcome);
            replica.Reset(welcome);
            commands.Resume(welcome);
            callbacks.Call(Welcomed, welcome);
            AnnounceEntities();
        }

        void ILinkListener.OnFrame(Frame frame)
        {
            replica.Apply(frame);
            clock.HearFrame(now, frame.Tick, frame.IsPaused);
            paused = frame.IsPaused;
            inputs.Answer(frame.Input);
            ForEachPredictor(predictor => predictor.Reconcile());

            AnnounceEntities();
            foreach (Frame.Event raised in frame.Events) eventListeners.Announce(Welcome.Schema, raised, callbacks);
            foreach (Frame.Result result in frame.Results) commands.Settle(result.Id, result.Error);
            callbacks.Call(FrameApplied, frame.Tick);
            SetStatus(frame.IsPaused ? PlayerStatus.Paused : PlayerStatus.Playing, null);
        }

        void ILinkListener.OnPong(double sent, double tick)
        {
            clock.HearPong(sent, now, tick);
            if (Status == PlayerStatus.Stalled && paused) SetStatus(PlayerStatus.Paused, null);
        }

        void ILinkListener.OnStall()
        {
            if (Status == PlayerStatus.Playing || Status == PlayerStatus.Paused) SetStatus(PlayerStatus.Stalled, null);
        }

        void ILinkListener.OnDrop(TickwireException error, bool retrying) =>
            SetStatus(retrying ? PlayerStatus.Reconnecting : PlayerStatus.Closed, error);

        Task Run(string name, Func<Schema, byte[]> encode) => Status == PlayerStatus.Closed
            ? Task.FromException(TickwireException.Disconnected("the player is no longer in the game"))
            : commands.Run(name, encode);

        void SendInputs()
        {
            while (inputs.TrySend(now, clock)) ForEachPredictor(predictor => predictor.Advance());
        }

        void ForEachPredictor(Action<IPredictor> action)
        {
            // One that a callback adds meanwhile is up to date already.
            for (int i = 0, count = predictors.Count; i < count; i++)
                if (!predictors[i].IsDisposed) callbacks.Call(action, predictors[i]);
        }

        void AnnounceEntities()
        {
            foreach (Replica.Leaver left in replica.Left)
                callbacks.Call(EntityLeft, new ReplicaEntity(left.Record), left.Why);
            foreach (EntityRecord record in replica.Entered) callbacks.Call(EntityEntered, new ReplicaEntity(record));
            if (ComponentChanged == null) return;
            foreach (Replica.Change change in replica.Changes)
                callbacks.Call(ComponentChanged, new ReplicaEntity(change.Record), change.Component);
        }

        void Close(TickwireException reason)
        {
            link.Close();
            SetStatus(PlayerStatus.Closed, reason);
            if (!polling) callbacks.Rethrow();
        }

        void SetStatus(PlayerStatus status, TickwireException error)
        {
            if (Status == PlayerStatus.Closed) return;
            inputs.Run(status == PlayerStatus.Playing || (status == PlayerStatus.Stalled && !paused), now);
            Error = error;
            if (status == Status) return;
            Status = status;
            if (status == PlayerStatus.Closed) commands.FailAll(error);
            callbacks.Call(StatusChanged, status);
            if (status == PlayerStatus.Closed) ready.TrySetException(error);
            else if (error == null) ready.TrySetResult(true);
        }
    }
}
