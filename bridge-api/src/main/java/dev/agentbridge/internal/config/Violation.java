package dev.agentbridge.internal.config;

import static java.util.Comparator.comparing;

import jakarta.validation.ElementKind;
import jakarta.validation.MessageInterpolator;
import jakarta.validation.Path;
import jakarta.validation.Validation;
import jakarta.validation.Validator;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.hibernate.validator.HibernateValidator;

/**
 * A broken Jakarta Validation constraint.
 *
 * @param path where, in the configuration's spelling
 */
record Violation(List<String> path, String message) {

    static List<Violation> of(Object form) {
        return Holder.VALIDATOR.validate(form).stream()
                .map(broken -> new Violation(keys(broken.getPropertyPath()), broken.getMessage()))
                .sorted(comparing(Violation::toString))
                .distinct()
                .toList();
    }

    private static List<String> keys(Path path) {
        List<String> keys = new ArrayList<>();
        for (Path.Node node : path) {
            if (node.getKey() != null) {
                keys.add(node.getKey().toString());
            }
            if (node.getKind() == ElementKind.PROPERTY) {
                keys.add(node.getName().replaceAll("([A-Z])", "_$1").toLowerCase(Locale.ROOT));
            }
        }
        return keys;
    }

    /** Loads the validator on first use. */
    private static final class Holder {
        static final Validator VALIDATOR = Validation.byProvider(HibernateValidator.class)
                .providerResolver(() -> List.of(new HibernateValidator()))
                .configure()
                .ignoreXmlConfiguration()
                .messageInterpolator(new PlainMessages())
                .buildValidatorFactory()
                .getValidator();
    }

    /** Fills in a constraint's attributes, with no expression language and no translation. */
    private static final class PlainMessages implements MessageInterpolator {
        @Override
        public String interpolate(String template, Context context) {
            String message = template;
            for (Map.Entry<String, Object> attribute :
                    context.getConstraintDescriptor().getAttributes().entrySet()) {
                message = message.replace("{" + attribute.getKey() + "}", String.valueOf(attribute.getValue()));
            }
            return message;
        }

        @Override
        public String interpolate(String template, Context context, Locale locale) {
            return interpolate(template, context);
        }
    }
}
