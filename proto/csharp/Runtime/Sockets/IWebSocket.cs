using System;

namespace Tickwire
{
    /// <summary>Starts to connect a socket, and returns it without waiting.</summary>
    /// <param name="address">A ws or wss address.</param>
    /// <param name="subprotocol">The websocket subprotocol to ask for.</param>
    public delegate IWebSocket WebSocketFactory(Uri address, string subprotocol);

    /// <summary>Where a socket is in its life. It only moves forward.</summary>
    public enum SocketState
    {
        /// <summary>The handshake is not done yet.</summary>
        Connecting,

        /// <summary>Messages can be sent.</summary>
        Open,

        /// <summary>It could not connect, or has ended. What arrived before that can still be received.</summary>
        Closed,
    }

    /// <summary>
    /// One websocket connection that carries binary messages. Implement it where <see cref="SystemWebSocket"/> cannot
    /// run, as in a WebGL build. The client calls it only from the thread that polls, and no call may wait.
    /// </summary>
    /// <remarks><see cref="IDisposable.Dispose"/> closes the connection, after what has been sent.</remarks>
    public interface IWebSocket : IDisposable
    {
        /// <summary>Read at least once in each poll, before the messages are.</summary>
        SocketState State { get; }

        /// <summary>Why it closed, for people; or null.</summary>
        string CloseReason { get; }

        /// <summary>Sends one message. The bytes are used again after the call, so copy what has to wait.</summary>
        void Send(ArraySegment<byte> message);

        /// <summary>
        /// Takes the next whole message, if one has arrived. Its bytes must last until the next call.
        /// </summary>
        bool TryReceive(out ArraySegment<byte> message);
    }
}
