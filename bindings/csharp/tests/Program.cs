using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text;

namespace GpuMetrics.Tests
{
    /// <summary>`test CHECKOUT [PART_OF_A_NAME]` runs each public static method of the classes named *Tests.
    /// `write FILE` and `read FILE` are the scenario that every binding has. `abandon` must exit with 0.</summary>
    internal static class Program
    {
        private static string checkout = "";

        public static string InCheckout(string path) => Path.Combine(checkout, path);

        private static int Main(string[] args)
        {
            Console.OutputEncoding = new UTF8Encoding(false);
            if (args[0] == "abandon") return LifetimeTests.ExitWithEverythingRunning();
            if (args[0] != "test") return Scenario.Run(args[0], args[1]);
            checkout = args[1];
            MethodInfo[] tests = typeof(Program).Assembly.GetTypes()
                .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
                .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
                .Where(test => NameOf(test).Contains(args.ElementAtOrDefault(2) ?? "", StringComparison.Ordinal))
                .ToArray();
            int failures = tests.Count(test => !Passes(test));
            Console.WriteLine($"{tests.Length - failures} of {tests.Length} tests passed.");
            return failures == 0 && tests.Length > 0 ? 0 : 1;
        }

        private static string NameOf(MethodInfo test) => $"{test.DeclaringType.Name}.{test.Name}";

        private static bool Passes(MethodInfo test)
        {
            try
            {
                test.Invoke(null, null);
                return true;
            }
            catch (TargetInvocationException failure)
            {
                Console.WriteLine($"{NameOf(test)} failed: {failure.InnerException}");
                return false;
            }
        }
    }
}
