using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using GpuMetrics.Native;

namespace GpuMetrics.Tests
{
    internal static class AbiTests
    {
        private static readonly Type[] Types = typeof(Api).Assembly.GetTypes();
        private static readonly Type[] Structs = Types.Where(type => type.Namespace == typeof(Api).Namespace
            && type.IsValueType && !type.IsNested).ToArray();
        private static readonly MethodInfo[] Functions =
            typeof(Api).GetMethods(BindingFlags.Public | BindingFlags.Static);

        public static void EveryStructHasTheCompilersLayout()
        {
            string[] headers = Directory.GetFiles(Program.InCheckout("include/gpumetrics"), "*.h")
                .Where(path => !path.EndsWith("disabled.h", StringComparison.Ordinal)).ToArray();
            IEnumerable<string> declared =
                headers.SelectMany(path => Regex.Matches(File.ReadAllText(path), @"typedef struct (\w+)"))
                .Select(match => match.Groups[1].Value);
            Expect.Items("", declared.Except(Structs.Select(type => type.Name)));

            var start = new ProcessStartInfo("cc", "-std=c23 -fsyntax-only -xc -") { RedirectStandardInput = true };
            start.UseShellExecute = false;
            using var compiler = Process.Start(start);
            using (StreamWriter code = compiler.StandardInput)
            {
                foreach (string header in headers) code.WriteLine($"#include \"{header}\"");
                foreach (string claim in Structs.SelectMany(LayoutOf))
                    code.WriteLine($"static_assert({claim});");
            }
            compiler.WaitForExit();
            Expect.Equal(0, compiler.ExitCode);
        }

        public static void EveryExportIsDeclaredAndLinks()
        {
            string[] exports = File.ReadAllLines(Program.InCheckout("src/capi/exports.txt"));
            Expect.Items(string.Join(" ", exports.OrderBy(name => name)),
                Functions.Select(function => function.Name).OrderBy(name => name));
            Marshal.PrelinkAll(typeof(Api));
        }

        public static void NothingNeedsMarshalling()
        {
            IEnumerable<Type> passed =
                Functions.SelectMany(function => function.GetParameters().Append(function.ReturnParameter))
                .Select(parameter => parameter.ParameterType);
            Expect.Items("", passed.Concat(Structs).Where(type => !IsBlittable(type)));
        }

        public static void TheSafeLayerCallsEveryFunction()
        {
            string code = string.Concat(Directory.GetFiles(Program.InCheckout("bindings/csharp/src"), "*.cs",
                SearchOption.AllDirectories).Select(File.ReadAllText));
            // That one serves the C macros.
            Expect.Items("gpum_site_resolve",
                Functions.Select(function => function.Name).Where(name => !Regex.IsMatch(code, $@"Api\.{name}\b")));
        }

        public static void CallbacksAreWhatIl2CppAccepts()
        {
            // The pointer gives back its own delegate, whatever type is asked for. The generic call would cast it.
            Type any = typeof(Action);
            Delegate[] callbacks =
                Types.SelectMany(type => type.GetFields(BindingFlags.NonPublic | BindingFlags.Static))
                .Where(field => field.FieldType == typeof(IntPtr) || field.FieldType == typeof(gpum_custom_source_desc))
                .Select(field => field.GetValue(null))
                .SelectMany(value => value is IntPtr
                    ? new[] { value } : value.GetType().GetFields().Select(field => field.GetValue(value)))
                .OfType<IntPtr>()
                .Select(pointer => Marshal.GetDelegateForFunctionPointer(pointer, any))
                .ToArray();
            Expect.Equal(12, callbacks.Length);
            foreach (Delegate callback in callbacks)
            {
                CustomAttributeData mark = callback.Method.CustomAttributes.Single(each =>
                    each.AttributeType.Name == "MonoPInvokeCallbackAttribute");
                Expect.True(callback.Method.IsStatic && callback.GetType().Equals(mark.ConstructorArguments[0].Value),
                    callback.Method.Name);
            }
        }

        public static void TheAssemblyNeedsOnlyNetStandard()
        {
            AssemblyName assembly = typeof(Api).Assembly.GetName();
            Expect.Items("netstandard 2.1.0.0",
                typeof(Api).Assembly.GetReferencedAssemblies().Select(each => $"{each.Name} {each.Version}"));
            Expect.Equal(Library.Version, assembly.Version.ToString(3));
        }

        public static void TheManualsExamplesAreCodeThatRuns()
        {
            static string Squeeze(string text) => Regex.Replace(text, @"\s+", " ");
            string[] files = { "example/Program.cs", "tests/GlTests.cs", "tests/VulkanTests.cs" };
            string code = Squeeze(string.Concat(files.Select(file =>
                File.ReadAllText(Program.InCheckout($"bindings/csharp/{file}")))));
            MatchCollection examples = Regex.Matches(File.ReadAllText(Program.InCheckout("docs/csharp.md")),
                "```csharp\n(.*?)```", RegexOptions.Singleline);
            Expect.True(examples.Count > 0);
            Expect.Items("", examples.Select(example => Squeeze(example.Groups[1].Value))
                .Where(example => !code.Contains(example, StringComparison.Ordinal)));
        }

        private static IEnumerable<string> LayoutOf(Type type)
        {
            yield return $"sizeof({type.Name}) == {SizeOf(type)}";
            foreach (FieldInfo field in type.GetFields())
            {
                yield return $"__builtin_offsetof({type.Name}, {field.Name}) == {Marshal.OffsetOf(type, field.Name)}";
                yield return $"sizeof((({type.Name}*)0)->{field.Name}) == {SizeOf(field.FieldType)}";
            }
        }

        private static int SizeOf(Type type) =>
            type.IsPointer ? IntPtr.Size : Marshal.SizeOf(type.IsEnum ? type.GetEnumUnderlyingType() : type);

        private static bool IsBlittable(Type type) =>
            type.IsPointer || type.IsEnum || type == typeof(void) || (type.IsPrimitive
                ? type != typeof(bool) && type != typeof(char)
                : type.IsValueType && type.GetFields().All(field => IsBlittable(field.FieldType)));
    }
}
