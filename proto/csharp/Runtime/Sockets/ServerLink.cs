using System;

namespace Tickwire
{
    /// <summary>A link that a server prints, which may also be given as that of its page or of its socket.</summary>
    internal static class ServerLink
    {
        /// <summary>Such as http://127.0.0.1:7471/, with a slash at its end.</summary>
        public static Uri Parse(string link)
        {
            bool parsed = Uri.TryCreate(link, UriKind.Absolute, out Uri uri);
            string scheme = parsed ? uri.Scheme.Replace("ws", "http") : null;
            if (scheme != "http" && scheme != "https")
                throw new ArgumentException($"'{link}' is not a link such as http://127.0.0.1:7471/", nameof(link));

            string path = uri.AbsolutePath;
            if (path.EndsWith(".html", StringComparison.Ordinal) || path.EndsWith("/ws", StringComparison.Ordinal))
                path = path.Substring(0, path.LastIndexOf('/'));
            return new Uri($"{scheme}://{uri.Authority}{path.TrimEnd('/')}/");
        }

        public static Uri SocketOf(string link) =>
            new Uri("ws" + Parse(link).AbsoluteUri.Substring("http".Length) + "ws");
    }
}
