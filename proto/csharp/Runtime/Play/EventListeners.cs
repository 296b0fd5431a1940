using System;
using System.Linq;

namespace Tickwire
{
    /// <summary>
    /// Those who listen to the game's own events. The list is replaced, never changed, so a listener may leave it.
    /// </summary>
    internal sealed class EventListeners
    {
        Listener[] listeners = new Listener[0];

        public IDisposable Add(string name, Action<Schema, Frame.Event> hear)
        {
            var listener = new Listener { Owner = this, Name = name, Hear = hear };
            listeners = listeners.Append(listener).ToArray();
            return listener;
        }

        public void Announce(Schema schema, Frame.Event raised, Callbacks callbacks)
        {
            foreach (Listener listener in listeners)
                if (listener.Name == raised.Type.Name) callbacks.Call(listener.Hear, schema, raised);
        }

        sealed class Listener : IDisposable
        {
            public EventListeners Owner;
            public string Name;
            public Action<Schema, Frame.Event> Hear;

            public void Dispose()
            {
                Hear = null;
                Owner.listeners = Owner.listeners.Where(other => other != this).ToArray();
            }
        }
    }
}
