using System;

namespace Tickwire
{
    /// <summary>Finds the websocket under a link that a server prints, such as http://127.0.0.1:7471/.</summary>
    internal static class SocketAddress
    {
        public static Uri Of(string link)
        {
            bool parsed = Uri.TryCreate(link, UriKind.Absolute, out Uri uri);
            string scheme = parsed ? uri.Scheme.Replace("http", "ws") : null;
            if (scheme != "ws" && scheme != "wss")
                throw new ArgumentException($"'{link}' is not a link such as http://127.0.0.1:7471/", nameof(link));

            string path = uri.AbsolutePath;
            if (path.EndsWith(".html", StringComparison.Ordinal)) path = path.Substring(0, path.LastIndexOf('/'));
            if (!path.EndsWith("/ws", StringComparison.Ordinal)) path = path.TrimEnd('/') + "/ws";
            return new Uri($"{scheme}://{uri.Authority}{path}");
        }
    }
}
