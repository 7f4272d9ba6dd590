package dev.agentbridge.internal.config;

import static java.util.Comparator.comparing;

import jakarta.validation.ElementKind;
import jakarta.validation.Path;
import jakarta.validation.Validation;
import jakarta.validation.Validator;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.hibernate.validator.HibernateValidator;
import org.hibernate.validator.messageinterpolation.ParameterMessageInterpolator;

/**
 * A broken Jakarta Validation constraint.
 *
 * @param path where, in the configuration's spelling
 */
record Violation(List<String> path, String message) {

    static List<Violation> of(List<String> place, Object settings) {
        return Holder.VALIDATOR.validate(settings).stream()
                .map(broken -> new Violation(keys(place, broken.getPropertyPath()), broken.getMessage()))
                .sorted(comparing(Violation::toString))
                .distinct()
                .toList();
    }

    private static List<String> keys(List<String> place, Path path) {
        List<String> keys = new ArrayList<>(place);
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
                .messageInterpolator(new ParameterMessageInterpolator())
                .buildValidatorFactory()
                .getValidator();
    }
}
